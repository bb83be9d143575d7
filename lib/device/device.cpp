#include "device/device.hpp"

namespace sim {

void Kernel::run(Launch launch) const {
  queue(std::move(launch));
  await();
}

void Kernel::start(Launch launch) const {
  queue(std::move(launch));
  device_->flush();
}

void Kernel::await() const { device_->await(); }

void Kernel::queue(Launch launch) const { device_->queue(function_, std::move(launch)); }

Kernel Device::kernel(const Program& program, const std::string& name) {
  const std::string& binary = compiler_->binary(program);
  void*& module = modules_[&binary];
  if (module == nullptr) module = load_module(binary);
  return {*this, find_function(module, name)};
}

}  // namespace sim
