#pragma once

#include <functional>

#include "core/error.hpp"

namespace sim::run {

// Does a command's work on all the tasks of its launcher, as one job. Only the root speaks, and it reports any failure.
ExitStatus on_all_ranks(const std::function<ExitStatus()>& work);

}  // namespace sim::run
