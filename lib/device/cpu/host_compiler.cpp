#include "device/cpu/host_compiler.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "device/embedded_headers.hpp"

namespace sim {
namespace {

#ifdef __x86_64__
const std::vector<std::string> architectures{"x86-64", "x86-64-v3", "x86-64-v4"};
#else
const std::vector<std::string> architectures{"armv8-a"};
#endif

class HostCompiler : public Compiler {
 public:
  explicit HostCompiler(const std::string& architecture)
      : Compiler({.backend = Backend::cpu, .architecture = architecture}), command_(environment_variable("SIM_CXX")) {
    if (command_.empty()) command_ = "g++";
  }

 private:
  [[nodiscard]] std::string block_header() const override { return "device/cpu/kernels/block.hpp"; }

  [[nodiscard]] std::string entry_point(const Program::Entry& entry) const override {
    return fmt::format(
        "extern \"C\" [[gnu::flatten, gnu::visibility(\"default\")]] void kernel_{0}(const CpuBlock& block, const "
        "{1}::Arguments& arguments,\n"
        "    const {1}::Numbers& numbers) {{\n  {1}::run(block, arguments, numbers);\n}}\n",
        entry.name, entry.type);
  }

  [[nodiscard]] std::vector<std::string> flags() const override {
    // The same standard as for NVRTC, which has no later one.
    return {"-std=c++20", "-O2", "-march=" + target().architecture, "-ffp-contract=off",
#ifdef __x86_64__
            // GCC 16 may keep a value in an MMX register and never clear it, after which fmod returns NaN.
            "-mno-mmx",
#endif
            // By default, GCC keeps a struct of a few vectors in memory, and clears and copies it there.
            "--param=sra-max-scalarization-size-Ospeed=16384", "--param=dse-max-object-size=16384",
            // It also keeps there whatever a lambda captures, unless that is inlined from the start.
            "--param=early-inlining-insns=2000",
            // Skips the special functions in <cmath>, which take longer to parse than a small kernel to compile.
            "-D_GLIBCXX_BITS_SPECFUN_H", "-fno-math-errno", "-fno-exceptions", "-fvisibility=hidden", "-fPIC",
            "-shared", "-w"};
  }

  [[nodiscard]] std::optional<std::string> version() const override {
    const std::optional<ProcessResult> result = run_process({command_, "--version"});
    if (!result || !result->succeeded) return std::nullopt;
    return result->output;
  }

  [[nodiscard]] std::string how_to_install() const override {
    return "Install " + command_ + " or name another in SIM_CXX";
  }

  [[nodiscard]] std::string compile(const std::string& source) const override {
    const TemporaryFolder folder;
    write_embedded_headers(folder.path());
    File(folder.path() / "kernel.cpp", O_WRONLY | O_CREAT).append(source);

    std::vector<std::string> command = flags();
    command.insert(command.begin(), command_);
    command.insert(command.end(),
                   {"-I", folder.path(), folder.path() / "kernel.cpp", "-o", folder.path() / "kernel.so"});
    const ProcessResult result = run_process(command).value_or(ProcessResult{});
    const std::optional<std::string> library = read_file(folder.path() / "kernel.so");
    if (!result.succeeded || !library)
      throw RunError(fmt::format("{} could not compile a kernel:\n{}", command_, result.output));
    return *library;
  }

  std::string command_;
};

}  // namespace

std::string host_architecture() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq")) return "x86-64-v4";
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
    return "x86-64-v3";
#endif
  return architectures[0];
}

std::unique_ptr<Compiler> make_host_compiler(const std::string& architecture) {
  if (!std::ranges::contains(architectures, architecture)) {
    throw InputError(fmt::format("unknown architecture '{}'. Name a GPU, as in sm_90, or one of: {}.", architecture,
                                 join(architectures)));
  }
  return std::make_unique<HostCompiler>(architecture);
}

}  // namespace sim
