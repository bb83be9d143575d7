#pragma once

#include "device/device.hpp"

namespace sim {

// With 0 threads, one for each core that this process may use.
std::unique_ptr<Device> open_cpu(int threads = 0);

}  // namespace sim
