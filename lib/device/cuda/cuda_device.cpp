#include <cuda.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "core/shared_library.hpp"
#include "core/text.hpp"
#include "device/cuda/cuda_backend.hpp"

namespace sim::cuda {
namespace {

const SharedLibrary& driver() {
  static const SharedLibrary loaded("libcuda.so.1");
  return loaded;
}

// cuda.h renames many functions to their current versions, so the name is expanded before it is quoted.
#define SIM_QUOTE(name) #name
#define SIM_DRIVER(function)                                                           \
  [] {                                                                                 \
    static auto* const found = driver().find<decltype(function)>(SIM_QUOTE(function)); \
    return found;                                                                      \
  }()

void check(CUresult result, std::string_view action) {
  if (result == CUDA_SUCCESS) return;
  const char* reason = "unknown error";
  SIM_DRIVER(cuGetErrorString)(result, &reason);
  throw RunError(fmt::format("the GPU failed to {}: {}", action, reason));
}

int attribute(CUdevice device, CUdevice_attribute which) {
  int value = 0;
  check(SIM_DRIVER(cuDeviceGetAttribute)(&value, which, device), "describe itself");
  return value;
}

std::string architecture(CUdevice device) {
  return fmt::format("sm_{}{}", attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                     attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
}

CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

class CudaDevice : public Device {
 public:
  explicit CudaDevice(CUdevice device) : Device(make_compiler(architecture(device))), device_(device) {
    CUcontext context = nullptr;
    check(SIM_DRIVER(cuDevicePrimaryCtxRetain)(&context, device), "start");
    check(SIM_DRIVER(cuCtxSetCurrent)(context), "start");
  }

  [[nodiscard]] std::string name() const override {
    std::array<char, 256> text{};
    check(SIM_DRIVER(cuDeviceGetName)(text.data(), text.size(), device_), "describe itself");
    return text.data();
  }

  [[nodiscard]] std::string identity() const override {
    CUuuid uuid{};
    check(SIM_DRIVER(cuDeviceGetUuid_v2)(&uuid, device_), "describe itself");
    return {uuid.bytes, sizeof uuid.bytes};
  }

  [[nodiscard]] int workers() const override { return attribute(device_, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT); }

  [[nodiscard]] std::size_t free_memory() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    check(SIM_DRIVER(cuMemGetInfo)(&free, &total), "report its memory");
    return free;
  }

  [[nodiscard]] LaunchShape shape_for(Int64 items) const override {
    constexpr int threads = usual_threads;
    return {std::clamp<Int64>(divide_up<Int64>(items, threads), 1, Int64{32} * workers()), threads};
  }

  Buffer allocate(std::size_t bytes) override {
    CUdeviceptr memory = 0;
    check(SIM_DRIVER(cuMemAlloc)(&memory, std::max<std::size_t>(bytes, 1)),
          "allocate " + format_bytes(static_cast<double>(bytes)));
    Buffer buffer(std::bit_cast<void*>(memory), bytes, [](void* held) { SIM_DRIVER(cuMemFree)(address(held)); });
    check(SIM_DRIVER(cuMemsetD8)(memory, 0, bytes), "clear memory");
    return buffer;
  }

  Buffer allocate_host(std::size_t bytes) override {
    void* memory = nullptr;
    check(SIM_DRIVER(cuMemAllocHost)(&memory, std::max<std::size_t>(bytes, 1)),
          "pin " + format_bytes(static_cast<double>(bytes)));
    return {memory, bytes, [](void* held) { SIM_DRIVER(cuMemFreeHost)(held); }};
  }

  void upload(void* destination, std::span<const std::byte> bytes) override {
    check(SIM_DRIVER(cuMemcpyHtoD)(address(destination), bytes.data(), bytes.size()), "receive data");
  }

  void download(std::span<std::byte> destination, const void* source) override {
    check(SIM_DRIVER(cuMemcpyDtoH)(destination.data(), address(source), destination.size()), "finish its work");
  }

  void copy(void* destination, const void* source, std::size_t bytes) override {
    if (bytes > 0) check(SIM_DRIVER(cuMemcpyDtoD)(address(destination), address(source), bytes), "copy data");
  }

  void upload_aside(void* destination, std::span<const std::byte> bytes) override {
    if (bytes.empty()) return;
    check(SIM_DRIVER(cuMemcpyHtoDAsync)(address(destination), bytes.data(), bytes.size(), aside()), "receive data");
    check(SIM_DRIVER(cuStreamSynchronize)(aside()), "receive data");
  }

  void download_aside(std::span<std::byte> destination, const void* source) override {
    if (destination.empty()) return;
    check(SIM_DRIVER(cuMemcpyDtoHAsync)(destination.data(), address(source), destination.size(), aside()), "send data");
    check(SIM_DRIVER(cuStreamSynchronize)(aside()), "send data");
  }

  void await() override { check(SIM_DRIVER(cuStreamSynchronize)(nullptr), "finish its work"); }

 private:
  void* load_module(const std::string& binary) override {
    CUmodule module = nullptr;
    check(SIM_DRIVER(cuModuleLoadData)(&module, binary.data()), "load a kernel");
    return module;
  }

  void* find_function(void* module, const std::string& name) override {
    CUfunction function = nullptr;
    check(SIM_DRIVER(cuModuleGetFunction)(&function, static_cast<CUmodule>(module), ("kernel_" + name).c_str()),
          "find " + name);
    check(SIM_DRIVER(cuFuncSetAttribute)(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                         static_cast<int>(target().shared_bytes)),
          "give shared memory to " + name);
    return function;
  }

  void queue(void* function, Launch launch) override {
    std::array<void*, 2> parameters{launch.arguments.data(), launch.numbers.data()};
    const auto start = [&, &shape = launch.shape](auto* launcher, auto... extra) {
      return launcher(static_cast<CUfunction>(function), shape.blocks, 1, 1, shape.threads, 1, 1, shape.scratch_bytes,
                      nullptr, parameters.data(), extra...);
    };
    check(launch.shape.is_persistent ? start(SIM_DRIVER(cuLaunchCooperativeKernel))
                                     : start(SIM_DRIVER(cuLaunchKernel), nullptr),
          "launch a kernel");
  }

  void flush() override {}

  CUstream aside() {
    if (aside_ == nullptr) check(SIM_DRIVER(cuStreamCreate)(&aside_, CU_STREAM_NON_BLOCKING), "start a stream");
    return aside_;
  }

  CUdevice device_;
  CUstream aside_ = nullptr;
};

}  // namespace

int count_devices() {
  if (!driver().is_loaded()) return 0;
  const CUresult started = SIM_DRIVER(cuInit)(0);
  if (started == CUDA_ERROR_NO_DEVICE || started == CUDA_ERROR_STUB_LIBRARY) return 0;
  check(started, "start");
  int count = 0;
  check(SIM_DRIVER(cuDeviceGetCount)(&count), "start");
  return count;
}

std::string why_no_device() {
  return driver().is_loaded() ? "the NVIDIA driver sees no GPU" : "the NVIDIA driver is not installed";
}

std::unique_ptr<Device> open_device(int index) {
  CUdevice device = 0;
  check(SIM_DRIVER(cuDeviceGet)(&device, index), "start");
  return std::make_unique<CudaDevice>(device);
}

}  // namespace sim::cuda
