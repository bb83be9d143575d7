#include "device/backends.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/cpu/host_compiler.hpp"
#include "device/cuda/cuda_backend.hpp"

namespace sim {

std::unique_ptr<Device> open_device(const DeviceRequest& request) {
  if (request.backend == Backend::cpu) {
    if (request.index.value_or(0) != 0) throw InputError("--device picks a GPU, but the backend is cpu");
    return open_cpu(request.cpu_threads);
  }
  const int gpus = cuda::count_devices();
  const int index = request.index.value_or(0);
  if (gpus == 0 && !request.backend && index == 0) return open_cpu(request.cpu_threads);
  if (gpus == 0) throw RunError(fmt::format("there is no CUDA device: {}. Use --backend cpu.", cuda::why_no_device()));
  if (index >= gpus)
    throw RunError(fmt::format("there is no GPU {}: this machine has {}. See 'sim devices'.", index, gpus));
  return cuda::open_device(index);
}

std::unique_ptr<Device> open_device_or_cpu(const DeviceRequest& request) {
  return request.backend != Backend::cpu && count_gpus() == 0 ? open_cpu(request.cpu_threads) : open_device(request);
}

int count_gpus() { return cuda::count_devices(); }

std::unique_ptr<Compiler> make_compiler(const std::string& architecture) {
  return architecture.starts_with("sm_") ? cuda::make_compiler(architecture) : make_host_compiler(architecture);
}

}  // namespace sim
