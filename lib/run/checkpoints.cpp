#include "run/checkpoints.hpp"

#include <utility>

namespace sim::run {

Checkpoints::Checkpoints(const std::filesystem::path& folder, io::Keep keep, std::optional<double> period,
                         const Deadline& deadline)
    : writer_(folder, std::move(keep)), period_(period), deadline_(deadline) {}

void Checkpoints::offer(std::size_t backlog) {
  const bool is_busy = writer_.is_busy();
  std::optional<std::string> reason = caught_signal();
  // No two ranks' clocks agree.
  const auto is_past = [&](double share) {
    return period_ && since_checkpoint_.seconds() >= *period_ * share ? 1U : 0U;
  };
  std::array<UInt64, 3> votes{deadline_.is_near(seconds_to_stop(backlog, is_busy)) ? 1U : 0U, is_past(1), is_past(0.5)};
  parallel::sum_each(votes);
  const auto [is_late, is_due, is_half_due] = votes;
  if (!reason && is_late > 0) reason = "the time limit";
  if (reason) {
    writer_.write();
    throw Stopped(*reason);
  }
  // A disk that cannot keep up makes checkpoints rarer, not stepping slower.
  if (is_busy) return;
  if (is_due > 0) {
    since_checkpoint_ = {};
    writer_.start();
  } else if (is_half_due > 0 && !std::exchange(is_prepared_, true)) {
    writer_.prepare();
  }
}

void Checkpoints::write_last() {
  try {
    if (period_) parallel::together([&] { writer_.write(); });
  } catch (const std::exception&) {
    last_failure_ = std::current_exception();
  }
}

void Checkpoints::finish() {
  writer_.finish();
  if (last_failure_) std::rethrow_exception(last_failure_);
}

double Checkpoints::seconds_to_stop(std::size_t backlog, bool is_busy) {
  constexpr double slow_disk = 200e6;  // bytes a second
  // Ranks may share one disk.
  if (bytes_ == 0) bytes_ = parallel::sum(writer_.bytes());
  longest_stride_ = std::max(longest_stride_, std::exchange(since_offer_, {}).seconds());
  const double write = writer_.seconds() > 0 ? 1.5 * writer_.seconds() : static_cast<double>(bytes_) / slow_disk;
  return longest_stride_ + write * (is_busy ? 2 : 1) + static_cast<double>(backlog) / slow_disk;
}

}  // namespace sim::run
