#pragma once

#include "scenario/node.hpp"

// What makes two validated scenarios the same. The contents of their input files are not looked at here.
namespace sim::run {

// Equal if they would write the same results.
std::string settings_digest(scenario::Node tree);

// Equal if they take the same steps through this many stages, however long the last of those goes on.
std::string physics_digest(scenario::Node tree, std::size_t stages);

}  // namespace sim::run
