#include "device/kernel_cache.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "core/files.hpp"
#include "core/process.hpp"
#include "core/text.hpp"

namespace sim {
namespace fs = std::filesystem;
namespace {

fs::path turns_folder;

// An entry holds its recipe, a checksum and the binary, so neither a hash collision nor damage can pass for a hit.
std::optional<std::string> read_entry(const fs::path& path, const std::string& recipe) {
  const std::size_t checksum_length = hash_text("").size();
  const std::optional<std::string> entry = read_file(path);
  if (!entry || !entry->starts_with(recipe) || entry->size() < recipe.size() + checksum_length) return std::nullopt;
  std::string binary = entry->substr(recipe.size() + checksum_length);
  if (entry->compare(recipe.size(), checksum_length, hash_text(binary)) != 0) return std::nullopt;
  return binary;
}

}  // namespace

fs::path KernelCache::default_folder() {
  if (fs::path chosen = environment_variable("SIM_CACHE_DIR"); !chosen.empty()) return chosen;
  if (const fs::path caches = environment_variable("XDG_CACHE_HOME"); !caches.empty()) return caches / "sim";
  return fs::path(environment_variable("HOME")) / ".cache" / "sim";
}

std::optional<std::string> KernelCache::find(const std::string& recipe,
                                             const std::optional<std::string>& compiler) const {
  const fs::path folder = folder_ / hash_text(recipe);
  if (compiler) return read_entry(folder / hash_text(*compiler), recipe);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (std::optional<std::string> binary = read_entry(entry.path(), recipe)) return binary;
  }
  return std::nullopt;
}

void KernelCache::take_turns_in(const fs::path& folder) { turns_folder = folder; }

std::shared_ptr<void> KernelCache::await_turn(const std::string& recipe) {
  if (std::error_code absent; !fs::exists(turns_folder, absent)) return nullptr;
  const auto lock = std::make_shared<File>(turns_folder / hash_text(recipe), O_WRONLY | O_CREAT);
  ::flock(lock->descriptor(), LOCK_EX);
  return lock;
}

bool KernelCache::store(const std::string& recipe, const std::string& compiler, const std::string& binary) const {
  try {
    const fs::path folder = folder_ / hash_text(recipe);
    fs::create_directories(folder);
    replace_file(folder / hash_text(compiler), recipe + hash_text(binary) + binary);
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace sim
