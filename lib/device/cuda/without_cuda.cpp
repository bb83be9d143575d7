#include "core/error.hpp"
#include "device/cuda/cuda_backend.hpp"

namespace sim::cuda {

int count_devices() { return 0; }

std::string why_no_device() { return "this sim was built without the CUDA toolkit"; }

std::unique_ptr<Device> open_device(int /*index*/) { throw RunError(why_no_device()); }

std::unique_ptr<Compiler> make_compiler(const std::string& /*architecture*/) { throw RunError(why_no_device()); }

}  // namespace sim::cuda
