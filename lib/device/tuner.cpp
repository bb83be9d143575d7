#include "device/tuner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "core/core_share.hpp"
#include "core/stopwatch.hpp"
#include "device/embedded_headers.hpp"

namespace sim {

Tuner::Tuner(Device& device, const std::string& job, int ways)
    : device_(device), job_(fmt::format("the fastest of {} ways\n{}\n{}", ways, headers_digest(), job)) {
  if (ways < 2) return;
  if (const std::optional<std::string> known = KernelCache().find(job_, device.name())) {
    best_ = std::stoi(*known);
  } else if (!CoreShare::is_divided()) {  // or its trials would time the other jobs
    costs_.assign(ways, std::numeric_limits<double>::infinity());
  }
}

void Tuner::try_next(const std::function<double(int)>& work) {
  const int way = next();
  device_.await();
  const Stopwatch stopwatch;
  const double amount = work(way);
  device_.await();
  constexpr double head_start = 0.96;
  if (amount > 0) costs_[way] = std::min(costs_[way], stopwatch.seconds() / amount * (way == 0 ? head_start : 1));
  ++trials_;
  if (is_trying()) return;
  best_ = static_cast<int>(std::ranges::min_element(costs_) - costs_.begin());
  std::ignore = KernelCache().store(job_, device_.name(), std::to_string(best_));
}

}  // namespace sim
