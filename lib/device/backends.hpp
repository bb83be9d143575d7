#pragma once

#include <optional>

#include "device/device.hpp"

namespace sim {

struct DeviceRequest {
  std::optional<Backend> backend;  // if empty: the GPU where there is one
  std::optional<int> index;        // of the GPU
  int cpu_threads = 0;             // 0: all that this process may use
};

// A GPU that is present but fails is an error, never a reason to use the CPU.
std::unique_ptr<Device> open_device(const DeviceRequest& request);

// For work that only prepares a run, which may be meant for a machine with a GPU.
std::unique_ptr<Device> open_device_or_cpu(const DeviceRequest& request);

int count_gpus();

// For a GPU such as sm_90, or a CPU such as x86-64-v3, whether or not this machine has one.
std::unique_ptr<Compiler> make_compiler(const std::string& architecture);

}  // namespace sim
