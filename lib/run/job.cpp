#include "run/job.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "device/cpu/host_memory.hpp"
#include "io/frame_writer.hpp"
#include "parallel/exchange.hpp"
#include "parallel/host.hpp"

namespace sim::run {
namespace {

Int64 default_observation_stride(const Scenario& scenario) {
  constexpr Int64 observations_for_results = 1000;
  if (scenario["results"].items().empty() && scenario["observe"]["tables"].items().empty()) return most_steps;
  return std::max<Int64>(1, scenario.timeline().first_steps / observations_for_results);
}

// The default cadence knows nothing of the cycles that a `frequency` counts, so it has to be checked.
SpotChecks plan_spot_checks(const Scenario& scenario, const scenario::Stage& stage) {
  if (stage["observe"]["every"].is_given() || stage["observe"]["interval"].is_given()) return {};
  for (const scenario::Setting& result : stage["results"].items()) {
    if (!result["reduce"].is("frequency")) continue;
    if (stage["ensemble"].is_given() && !stage["time"]["dt"].is_given())
      result["reduce"].fail(
          "needs an 'observe.interval', with several to a cycle, since systems choose their own steps");
    return {default_observation_stride(scenario)};
  }
  return {};
}

}  // namespace

Job::Stage::Stage(Job& job, std::size_t number)
    : observer(job.scenario_.stages(), number, *job.engine_, job.device_),
      observations(job.scenario_.stages()[number]["observe"], job.scenario_.stages()[number],
                   default_observation_stride(job.scenario_)),
      spot_checks(plan_spot_checks(job.scenario_, job.scenario_.stages()[number])) {
  const scenario::Stage& stage = job.scenario_.stages()[number];
  if (observer.has_until()) checker.emplace(job.scenario_.stages(), number, *job.engine_, job.device_);
  for (sets::SnapshotPlan& plan : job.engine_->snapshots(number)) {
    const Cadence cadence(plan.cadence.value_or(stage["output"]), stage);
    if (plan.cadence || stage["output"]["snapshots"].flag())
      streams.push_back({sets::FrameSampler(std::move(plan)), cadence});
  }
}

Job::Job(Scenario& scenario, Device& device, const Target& target, bool will_run)
    : scenario_(scenario),
      device_(device),
      will_run_(will_run),
      free_on_device_(parallel::share_of_free_memory(device)) {
  engine_ = scenario.engine().make(
      {scenario.stages(), scenario.timeline().steps(), device, target, scenario.launch_requests(),
       [this](double bytes) { reserve(bytes, 0); },
       [&scenario](std::size_t stage, const std::string& part) { return scenario.part_request(stage, part); },
       [this](Backend backend) -> Device& { return will_run_ ? other_device(backend) : device_; },
       [this] { pause_(); }});
  tables_.emplace(scenario.stages(), *engine_, device);
  for (std::size_t number = 0; number < scenario.stages().size(); ++number) stages_.emplace_back(*this, number);
  judge_ = std::make_unique<Judge>(scenario.stages().back(), stages_.size() - 1, stages_.back().observer, *engine_,
                                   device, scenario.timeline());

  std::size_t queued_bytes = 0;
  const std::deque<Stream>& streams = stages_.front().streams;
  for (std::size_t i = 0; i < streams.size(); ++i) {
    const io::FrameFormat& format = streams[i].sampler.format();
    // A rank holds its part of a frame as it is sampled, and again as it is written.
    queued_bytes += parallel::is_split() ? 2 * format.bytes() / parallel::size()
                                         : io::FrameWriter::memory(format, expected_frames(i));
  }
  reserve(engine_->memory() + static_cast<double>(staging_bytes()), static_cast<double>(queued_bytes));
  memory_of_all_ = parallel::sum(memory_);
}

void Job::start() {
  parallel::compile_in_turns(device_.compiler(), programs());
  engine_->start();
  parallel::barrier();
}

Device& Job::other_device(Backend backend) {
  DeviceRequest request = scenario_.device_request();
  request.backend = backend;
  if (backend == Backend::cpu) request.index.reset();
  if (!other_device_) other_device_ = parallel::open_own_device(request);
  return *other_device_;
}

std::size_t Job::staging_bytes() const {
  std::size_t most = 0;
  for (const Stream& stream : stages_.front().streams) most = std::max(most, stream.sampler.memory());
  return most;
}

std::vector<sets::Fact> Job::facts() const {
  const Timeline& timeline = scenario_.timeline();
  const bool may_end_early =
      std::ranges::any_of(stages_, [](const Stage& stage) { return stage.observer.has_until(); });
  std::vector<sets::Fact> all = engine_->facts();
  std::string dts = fmt::format("{:.8g} ({})", timeline.stage_dts.front(), timeline.dt_reason);
  for (std::size_t i = 1; i < timeline.stage_dts.size(); ++i) {
    if (timeline.stage_dts[i] != timeline.stage_dts[i - 1])
      dts += fmt::format("; {:.8g} from stage {}", timeline.stage_dts[i], i);
  }
  all.insert(all.begin() + 1, {{"dt", dts},
                               {"steps", fmt::format("{}{}, to t = {:.8g}", may_end_early ? "at most " : "",
                                                     timeline.steps(), scenario_.planned_end())}});
  all.push_back({"memory", fmt::format("{}, or {:.1f} bytes an element{}", format_bytes(memory_of_all_),
                                       memory_of_all_ / static_cast<double>(engine_->size()),
                                       memory_ > free_on_device_ ? "; too much for this machine, which has " +
                                                                       format_bytes(free_on_device_) + " free"
                                                                 : "")});
  if (parallel::is_split()) all.push_back({"ranks", std::to_string(parallel::size())});
  if (parallel::is_split() && device_.target().backend != Backend::cpu)
    all.push_back(
        {"messages", parallel::is_staged(device_) ? "through pinned memory" : "straight to a CUDA-aware MPI"});
  return all;
}

std::vector<Program> Job::programs() {
  std::vector<Program> all = engine_->programs();
  for (Stage& stage : stages_) {
    all.append_range(stage.observer.programs());
    for (const Stream& stream : stage.streams) all.push_back(stream.sampler.program());
  }
  all.append_range(tables_->programs());
  all.append_range(judge_->programs());
  return all;
}

std::size_t Job::expected_frames(std::size_t stream) const {
  constexpr std::size_t guess_if_open = 16;
  bool last_has_frame = stages_.front().streams[stream].sampler.has_first_frame();
  std::size_t frames = last_has_frame ? 1 : 0;
  Int64 step = 0;
  bool is_open = false;
  for (std::size_t number = 0; number < stages_.size(); ++number) {
    const Cadence& cadence = stages_[number].streams[stream].cadence;
    const Int64 end = step + scenario_.timeline().stage_steps[number];
    frames += cadence.count_until(end) - cadence.count_until(step);
    if (end > step) last_has_frame = cadence.is_due(end);
    is_open |= stages_[number].observer.has_until();
    step = end;
  }
  frames += last_has_frame ? 0 : 1;
  return is_open ? std::min(frames, guess_if_open) : frames;
}

void Job::reserve(double device_bytes, double host_bytes) {
  const bool on_host = device_.target().backend == Backend::cpu;
  memory_ = on_host ? device_bytes + host_bytes : device_bytes;
  const auto require = [&](double needed, double free, const std::string& where) {
    if (needed <= free) return;
    throw InputError(
        scenario_[scenario_.engine().name].position(),
        fmt::format("this job needs {} of memory on {}, which has {} free{}. Make it smaller, or use a larger machine.",
                    format_bytes(needed), where, format_bytes(free), parallel::is_split() ? " for each rank" : ""));
  };
  // Even a job that is only checked takes a small share of its memory, to look at its geometry.
  constexpr double most_overcommitted = 50;
  if (!will_run_ && memory_ <= most_overcommitted * free_on_device_) return;
  require(memory_, free_on_device_, device_.name());
  if (!on_host)
    require(host_bytes, static_cast<double>(free_host_memory()) / static_cast<double>(parallel::local_ranks().size()),
            "the host");
}

std::string format_facts(const std::vector<sets::Fact>& facts) {
  std::vector<std::string> lines(facts.size());
  std::ranges::transform(facts, lines.begin(),
                         [](const sets::Fact& fact) { return fmt::format("  {:<10} {}", fact.label, fact.value); });
  return join(lines, "\n");
}

}  // namespace sim::run
