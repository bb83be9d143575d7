#include "run/sweep.hpp"

#include <fmt/core.h>
#include <omp.h>

#include <future>
#include <mutex>

#include "core/core_share.hpp"
#include "core/log.hpp"
#include "run/output_folder.hpp"
#include "run/sweep_summary.hpp"

namespace sim::run {
namespace {

namespace fs = std::filesystem;

struct Needs {
  std::vector<fs::path> inputs;
  double largest_bytes = 0;
};

// At most, and with its inputs, which it may read whole.
double bytes_needed(const Job& job) {
  double bytes = job.engine().grows() ? std::numeric_limits<double>::infinity() : job.memory();
  for (const fs::path& input : job.scenario().inputs())
    bytes += fs::is_regular_file(input) ? static_cast<double>(fs::file_size(input)) : 0;
  return bytes;
}

// Checks the members that are to run before any does.
Needs check_members(Runner& runner, const ScenarioFile& file, const Request& request) {
  Needs needs;
  for (const std::optional<std::size_t> member : file.select(request.member)) {
    Scenario scenario(request, file.tree(member));
    needs.inputs.insert(needs.inputs.end(), scenario.inputs().begin(), scenario.inputs().end());
    Device& device = runner.device_for(scenario);
    if (!request.member)
      needs.largest_bytes = std::max(needs.largest_bytes, bytes_needed(Job(scenario, device, device.target(), true)));
  }
  return needs;
}

// A large member keeps a whole machine busy by itself.
int most_at_once(double member_bytes, int cores) {
  constexpr double bytes_for_a_core = 16e6;
  constexpr int most = 32;  // each holds about ten files open
  if (parallel::is_split()) return 1;
  return std::clamp(static_cast<int>(cores * bytes_for_a_core / std::max(member_bytes, bytes_for_a_core)), 1, most);
}

// The members that are still to run, for any number of threads to take.
class MemberQueue {
 public:
  MemberQueue(const ScenarioFile& file, const Request& request, OutputRequest output)
      : file_(file),
        request_(request),
        output_(std::move(output)),
        next_(request.member.value_or(0)),
        end_(request.member ? next_ + 1 : file.members()) {}

  [[nodiscard]] std::size_t left() const { return worst_ == ExitStatus::stopped ? 0 : end_ - next_; }
  [[nodiscard]] ExitStatus worst() const { return worst_; }

  // False if there was none.
  bool run_next(Runner& runner) {
    const std::optional<std::size_t> member = take();
    if (!member) return false;
    refresh_summary();
    const ExitStatus status = run(runner, *member);
    const std::scoped_lock lock(taking_);
    worst_ = std::max(worst_, status);
    return true;
  }

 private:
  std::optional<std::size_t> take() {
    const std::scoped_lock lock(taking_);
    if (left() > 0 && caught_signal()) worst_ = ExitStatus::stopped;
    return left() > 0 ? std::optional(next_++) : std::nullopt;
  }

  // Each summary reads every member's record, so it must not be what a sweep of short runs spends its time on.
  void refresh_summary() {
    const std::unique_lock lock(summarising_, std::try_to_lock);
    if (!lock || since_summary_.seconds() < 10 * summary_seconds_) return;
    since_summary_ = {};
    summarise_sweep(file_, output_.folder);
    summary_seconds_ = since_summary_.seconds();
  }

  ExitStatus run(Runner& runner, std::size_t member) const {
    log::info(fmt::format("Member {} of 0 to {}: {}", member, file_.members() - 1, describe_member(file_, member)));
    const log::Subject subject(request_.member ? "" : fmt::format("member {}: ", member));
    try {
      const OutputRequest own{output_.folder / std::to_string(member), output_.fresh};
      ExitStatus status{};
      parallel::together([&] { status = runner.run(request_, file_.tree(member), own); });
      return status;
    } catch (const Error& failure) {
      log::error(failure.what());
      return failure.status();
    }
  }

  const ScenarioFile& file_;
  const Request& request_;
  OutputRequest output_;
  std::mutex taking_;
  std::size_t next_;
  std::size_t end_;
  ExitStatus worst_ = ExitStatus::done;
  std::mutex summarising_;
  Stopwatch since_summary_;
  double summary_seconds_ = 0;
};

// Each thread has devices of its own. As threads run out of members, the rest take over their cores.
void run_side_by_side(MemberQueue& queue, const Deadline& deadline, int threads, int cores) {
  const TemporaryFolder turns;
  KernelCache::take_turns_in(turns.path());
  const auto work = [&] {
    const CoreShare share;
    omp_set_num_threads(std::max(1, cores / threads));
    Runner runner(deadline);
    while (queue.run_next(runner)) {
    }
  };
  std::vector<std::future<void>> workers(threads);
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace

ExitStatus run_sweep(Runner& runner, const ScenarioFile& file, Request request, const OutputRequest& output) {
  if (request.cpu_threads == 0) request.cpu_threads = omp_get_max_threads();
  const Needs needs = check_members(runner, file, request);
  const bool is_whole = !request.member;
  OutputFolder folder(
      output.folder.empty() ? Scenario(request, file.tree(request.member.value_or(0))).output_folder() : output.folder,
      needs.inputs, is_whole ? OutputFolder::Hold::alone : OutputFolder::Hold::shared);
  const std::optional<RecordSummary> earlier = folder.earlier_run();
  if (earlier && earlier->members == 0 && !is_whole) {
    throw InputError(fmt::format("the output folder {} holds a run that is not a sweep. Choose another with --output.",
                                 folder.path().string()));
  }
  if (!earlier || (is_whole && (output.fresh || earlier->digests.physics != file.sweep_digest()))) folder.make_ready();

  MemberQueue queue(file, request, {folder.path(), output.fresh});
  // The first runs alone, to compile and to tune its launches for the rest.
  queue.run_next(runner);
  const int threads = std::min(most_at_once(needs.largest_bytes, request.cpu_threads), static_cast<int>(queue.left()));
  if (threads > 1) run_side_by_side(queue, runner.deadline(), threads, request.cpu_threads);
  while (queue.run_next(runner)) {
  }
  summarise_sweep(file, folder.path());
  log::info("The sweep's summary is in " + (folder.path() / "summary.csv").string());
  log::info("For plots of it, run: sim report " + folder.path().string());
  return queue.worst();
}

}  // namespace sim::run
