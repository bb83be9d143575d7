#pragma once

#include "device/device.hpp"
#include "scenario/stage.hpp"
#include "sets/set.hpp"
#include "sets/table.hpp"

namespace sim::sets {

// A histogram, a profile or a line, from one of `observe.tables`.
TablePlan plan_table(const scenario::Setting& table, const scenario::Stage& stage, const std::vector<Set>& sets,
                     Device& device);

}  // namespace sim::sets
