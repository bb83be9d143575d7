#include "run/ranks.hpp"

#include "core/log.hpp"
#include "parallel/host.hpp"

namespace sim::run {

ExitStatus on_all_ranks(const std::function<ExitStatus()>& work) {
  const parallel::Membership membership;
  if (!parallel::is_split()) return work();
  if (!parallel::is_root()) log::mute();
  ExitStatus status = ExitStatus::done;
  std::optional<parallel::HostAgreement> agreement;
  try {
    parallel::together([&] {
      agreement.emplace();
      status = work();
    });
  } catch (const Error& failure) {
    // A launcher may kill the root as soon as another rank has left.
    log::error(failure.what());
    status = failure.status();
  }
  return status;
}

}  // namespace sim::run
