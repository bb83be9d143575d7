#include "run/progress.hpp"

#include <fmt/core.h>

#include "core/log.hpp"
#include "core/text.hpp"

namespace sim::run {

Progress::Progress(const Job& job) : job_(job), draws_bar_(log::has_status_line()), next_report_(draws_bar_ ? 0 : 1) {}

void Progress::update(const Outcome& so_far) {
  const double elapsed = stopwatch_.seconds();
  if (elapsed < next_report_ || so_far.step == first_step_) return;
  constexpr double redraw_period = 0.1;
  constexpr double longest_silence = 60;
  next_report_ = elapsed + (draws_bar_ ? redraw_period : std::min(elapsed, longest_silence));

  const std::vector<Int64>& planned = job_.scenario().timeline().stage_steps;
  const Int64 left =
      std::accumulate(planned.begin() + std::ssize(so_far.stages) - 1, planned.end(), -so_far.stages.back().steps);
  const double done = static_cast<double>(so_far.step) / static_cast<double>(so_far.step + left);
  const std::string line = fmt::format(
      "{:3.0f}%  step {}  {}  {} left", 100 * done, so_far.step,
      format_rate(rate(so_far.updates, so_far.seconds.stepping), job_.scenario().engine()),
      format_duration(elapsed * static_cast<double>(left) / static_cast<double>(so_far.step - first_step_)));
  if (!draws_bar_) return log::info(line);
  constexpr int width = 20;
  log::status(fmt::format("[{:<{}}] {}", std::string(static_cast<int>(done * width), '#'), width, line));
}

std::string format_rate(double updates_per_second, const EngineKind& engine) {
  const double millions = updates_per_second / 1e6;
  return fmt::format("{:.{}f} {}", millions, millions < 100 ? 1 : 0, engine.rate_unit);
}

}  // namespace sim::run
