#include <fmt/core.h>

#include "commands.hpp"
#include "core/log.hpp"
#include "core/text.hpp"

namespace sim::app {
namespace {

void describe(const std::string& label, const Device& device) {
  log::info(fmt::format("{:<7} {}, {}, {} free; up to {} blocks of {} threads", label, device.name(),
                        device.target().architecture, format_bytes(static_cast<double>(device.free_memory())),
                        most_blocks, most_threads));
}

}  // namespace

ExitStatus devices() {
  describe("cpu", *open_device({.backend = Backend::cpu}));
  for (int index = 0; index < count_gpus(); ++index)
    describe(fmt::format("cuda {}", index), *open_device({Backend::cuda, index}));
  return ExitStatus::done;
}

}  // namespace sim::app
