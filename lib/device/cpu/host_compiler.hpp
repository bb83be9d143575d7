#pragma once

#include <memory>

#include "device/compiler.hpp"

namespace sim {

// The best instruction set that this CPU has.
std::string host_architecture();

std::unique_ptr<Compiler> make_host_compiler(const std::string& architecture);

}  // namespace sim
