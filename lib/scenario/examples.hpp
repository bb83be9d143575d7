#pragma once

#include <span>

namespace sim::scenario {

struct Example {
  const char* topic;
  const char* name;
  const char* text;
};

// The scenarios that are built into the binary.
std::span<const Example> examples();

}  // namespace sim::scenario
