#pragma once

#include "device/device.hpp"

// The driver and NVRTC are loaded when first needed, so one binary runs with or without them.
namespace sim::cuda {

int count_devices();
std::string why_no_device();
std::unique_ptr<Device> open_device(int index);
std::unique_ptr<Compiler> make_compiler(const std::string& architecture);

}  // namespace sim::cuda
