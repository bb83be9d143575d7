#include <cuda.h>
#include <fmt/core.h>
#include <nvrtc.h>

#include <algorithm>
#include <charconv>

#include "core/shared_library.hpp"
#include "device/cuda/cuda_backend.hpp"
#include "device/embedded_headers.hpp"

namespace sim::cuda {
namespace {

const std::string library_name = fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000);

const SharedLibrary& library() {
  static const SharedLibrary loaded(library_name);
  return loaded;
}

#define SIM_NVRTC(function) library().find<decltype(function)>(#function)

// The most that one block may ask for, from the CUDA C++ Programming Guide's table of compute capabilities.
std::size_t shared_bytes(int capability) {
  constexpr std::size_t kibibyte = 1024;
  if (capability >= 90 && capability < 120) return 227 * kibibyte;
  if (capability == 80 || capability == 87) return 163 * kibibyte;
  return (capability > 80 ? 99 : 64) * kibibyte;
}

class NvrtcCompiler : public Compiler {
 public:
  using Compiler::Compiler;

 private:
  [[nodiscard]] std::string block_header() const override { return "device/cuda/kernels/block.hpp"; }

  [[nodiscard]] std::string entry_point(const Program::Entry& entry) const override {
    return fmt::format(
        "extern \"C\" __global__ void __launch_bounds__({2}, {3}) kernel_{0}(const __grid_constant__ {1}::Arguments "
        "arguments,\n"
        "    const __grid_constant__ {1}::Numbers numbers) {{\n  {1}::run(CudaBlock{{}}, arguments, numbers);\n}}\n",
        entry.name, entry.type, entry.threads, std::clamp(entry.resident / entry.threads, 1, 16));
  }

  [[nodiscard]] std::vector<std::string> flags() const override {
    return {"--std=c++20", "--gpu-architecture=" + target().architecture, "--fmad=false", "--ftz=true",
            "--device-as-default-execution-space",
            // Otherwise NVRTC 13.0 can put two live arrays in one stack slot. Versions 12.4 to 13.5 take these.
            "-Xnvvm=-Xllc", "-Xnvvm=-no-stack-coloring"};
  }

  [[nodiscard]] std::optional<std::string> version() const override {
    if (!library().is_loaded()) return std::nullopt;
    int major = 0;
    int minor = 0;
    SIM_NVRTC(nvrtcVersion)(&major, &minor);
    return fmt::format("NVRTC {}.{}", major, minor);
  }

  [[nodiscard]] std::string how_to_install() const override {
    return "Put the CUDA toolkit's " + library_name + " on LD_LIBRARY_PATH";
  }

  [[nodiscard]] std::string compile(const std::string& source) const override {
    std::vector<const char*> names;
    std::vector<const char*> texts;
    for (const EmbeddedHeader& header : embedded_headers()) {
      names.push_back(header.name);
      texts.push_back(header.text);
    }
    const std::vector<std::string> flag_list = flags();
    std::vector<const char*> options(flag_list.size());
    for (std::size_t i = 0; i < options.size(); ++i) options[i] = flag_list[i].c_str();

    nvrtcProgram program = nullptr;
    SIM_NVRTC(nvrtcCreateProgram)
    (&program, source.c_str(), "kernel.cu", static_cast<int>(names.size()), texts.data(), names.data());
    const bool succeeded =
        SIM_NVRTC(nvrtcCompileProgram)(program, static_cast<int>(options.size()), options.data()) == NVRTC_SUCCESS;
    std::size_t size = 0;
    (succeeded ? SIM_NVRTC(nvrtcGetCUBINSize) : SIM_NVRTC(nvrtcGetProgramLogSize))(program, &size);
    std::string output(size, '\0');
    (succeeded ? SIM_NVRTC(nvrtcGetCUBIN) : SIM_NVRTC(nvrtcGetProgramLog))(program, output.data());
    SIM_NVRTC(nvrtcDestroyProgram)(&program);
    if (!succeeded)
      throw RunError(fmt::format("NVRTC could not compile a kernel for {}:\n{}", target().architecture, output));
    return output;
  }
};

}  // namespace

std::unique_ptr<Compiler> make_compiler(const std::string& architecture) {
  constexpr int oldest = 70;
  int capability = 0;
  const char* end = architecture.data() + architecture.size();
  if (std::from_chars(architecture.data() + 3, end, capability).ptr != end || capability < oldest) {
    throw InputError(
        fmt::format("unknown GPU architecture '{}'. Name sm_{} or later, as in sm_90.", architecture, oldest));
  }
  return std::make_unique<NvrtcCompiler>(Target{Backend::cuda, architecture, shared_bytes(capability)});
}

}  // namespace sim::cuda
