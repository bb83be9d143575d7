#pragma once

#include "device/backends.hpp"
#include "parallel/world.hpp"

// How the ranks of one host divide it. All calls are collective.
namespace sim::parallel {

// Unless one is asked for, the GPU is that of the local rank. Throws unless all ranks get the same backend.
std::unique_ptr<Device> open_own_device(DeviceRequest request);
// An even share of what is free, among the ranks that use this device.
double share_of_free_memory(const Device& device);
// Each rank of a host starts with other programs, and finds the rest in the cache.
void compile_in_turns(Compiler& compiler, const std::vector<Program>& programs);

// While one lives, the ranks of a host keep to their own cores, and no two compile the same kernel.
class HostAgreement {
 public:
  HostAgreement();

 private:
  std::shared_ptr<void> turns_folder_;
};

}  // namespace sim::parallel
