#include "device/compiler.hpp"

#include <fmt/core.h>

#include <future>
#include <semaphore>
#include <set>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/stopwatch.hpp"
#include "core/text.hpp"
#include "device/embedded_headers.hpp"

namespace sim {

std::string Compiler::source(const Program& program) const {
  std::string text = fmt::format("#include \"{}\"\n", block_header());
  for (const std::string& header : program.headers) text += fmt::format("#include \"{}\"\n", header);
  text += fmt::format("\nnamespace sim {{\n\n{}\n", program.code);
  for (const Program::Entry& entry : program.entries) text += entry_point(entry);
  return text + "\n}  // namespace sim\n";
}

void Compiler::keep_sources(const std::vector<Program>& programs, const std::filesystem::path& folder) const {
  // Names with a digest in them cannot be those of anything else in the folder.
  write_embedded_headers(folder / ("include-" + headers_digest()));
  for (const Program& program : programs) {
    const std::string text = source(program);
    replace_file(
        folder / fmt::format("{}-{}.{}", program.name, hash_text(text), target_.backend == Backend::cpu ? "cpp" : "cu"),
        text);
  }
}

std::string Compiler::recipe(const std::string& source) const {
  return fmt::format("{}\n{}\n{}", join(flags(), " "), headers_digest(), source);
}

void Compiler::prepare(const std::vector<Program>& programs) {
  std::set<std::string> wanted;
  for (const Program& program : programs) {
    if (std::string text = source(program); !binaries_.contains(text)) wanted.insert(std::move(text));
  }
  if (wanted.empty()) return;

  const ScopedTimer timer(seconds_);
  const std::optional<std::string> installed = version();
  std::counting_semaphore<> slots(8);
  std::map<std::string, std::future<std::pair<std::string, bool>>> jobs;
  for (const std::string& text : wanted) {
    if (std::optional<std::string> cached = cache_.find(recipe(text), installed)) {
      binaries_[text] = std::move(*cached);
      continue;
    }
    if (!installed) {
      throw RunError(
          fmt::format("the kernels for this scenario are not cached, and there is no compiler. {}, or run "
                      "'sim compile FILE --arch {}' on a machine that has one and shares the cache at {}.",
                      how_to_install(), target_.architecture, KernelCache::default_folder().string()));
    }
    slots.acquire();
    jobs[text] = std::async(std::launch::async, [&] {
      const std::shared_ptr<void> release(nullptr, [&](void*) { slots.release(); });
      const std::shared_ptr<void> turn = KernelCache::await_turn(recipe(text));
      std::optional<std::string> built = turn ? cache_.find(recipe(text), installed) : std::nullopt;
      if (built) return std::pair(*built, true);
      built = compile(text);
      return std::pair(*built, cache_.store(recipe(text), *installed, *built));
    });
  }
  for (auto& [text, job] : jobs) {
    auto [built, is_stored] = job.get();
    binaries_[text] = std::move(built);
    cache_is_writable_ &= is_stored;
  }
}

const std::string& Compiler::binary(const Program& program) {
  prepare({program});
  return binaries_.at(source(program));
}

}  // namespace sim
