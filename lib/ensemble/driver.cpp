#include "ensemble/driver.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/stopwatch.hpp"

namespace sim::ensemble {
namespace {

// The copy that lands on an output time logs and stops nothing, but its bodies must merge as the system's did.
Rules rules_for_copy(Rules rules) {
  const bool merges = rules.monitors.actions[cause::collision] == Action::merge;
  rules.monitors = {.max_distance = never};
  if (merges) rules.monitors.actions[cause::collision] = Action::merge;
  rules.energy_limit = never;
  rules.step_budget = never;
  return rules;
}

}  // namespace

Program Driver::chores() {
  return {.name = "ensemble_chores",
          .headers = {"ensemble/kernels/chores.hpp"},
          .entries = {{"list", "ensemble::ListWork"},
                      {"copy", "ensemble::ForEachSystem<ensemble::CopyToShow>"},
                      {"end_step", "ensemble::ForEachSystem<ensemble::EndStep>"},
                      {"reopen", "ensemble::ForEachSystem<ensemble::Reopen>"},
                      {"close", "ensemble::ForEachSystem<ensemble::Close>"}}};
}

double Driver::memory(const Model& model) const {
  return static_cast<double>(roster_.population.held() * sizeof(Int64) + event_capacity(model) * sizeof(Event));
}

void Driver::begin(const Model& model, double time, double origin) {
  const bool is_first = model_ == nullptr;
  const auto adopt = [&] {
    model_ = &model;
    advance_ = device_.kernel(model.program(), "advance");
  };
  if (!is_first && model.continues(*model_)) {
    adopt();
    rules_.origin = origin;
    return;
  }
  std::set<Entry> under_way;
  if (is_first) {
    for (const Program::Entry& entry : chores().entries) chores_[entry.name] = device_.kernel(chores(), entry.name);
    list_ = device_.allocate(roster_.population.held() * sizeof(Int64));
    tally_ = device_.allocate(sizeof(Tally));
  } else {
    close();
    state_.adopt_shown();
    std::erase_if(held_, [&](const Event& event) { return event.time > time; });
    steps_ = parallel::sum(reach(state_.systems(), time, false));
    under_way = entries_under_way(time);
  }

  const Constants old_constants = rules_.constants;
  const std::vector<double>& times = model.watch().sample_times;
  adopt();
  rules_ = model.rules();
  turns_ = 16;
  events_ = {};
  events_ = device_.allocate(event_capacity(model) * sizeof(Event));
  samples_ = device_.allocate(times.size() * sizeof(double));
  if (!times.empty()) device_.upload(samples_.data(), std::as_bytes(std::span(times)));
  rules_.monitors.sample_times = samples_.data<double>();
  rules_.monitors.sample_count = std::ssize(times);

  ChoreArguments arguments = chore_arguments(state_.systems(), time);
  const auto next_sample = is_first ? times.begin() : std::ranges::upper_bound(times, time);
  arguments.next_sample = next_sample == times.end() ? never : *next_sample;
  arguments.old_constants = old_constants;
  run_chore("reopen", arguments);
  // A run that is about to be restored is still at time 0.
  rules_.origin = std::min(origin, time);
  const auto known = std::ssize(held_);
  reach(state_.systems(), time, false);
  rules_.origin = origin;
  const auto is_repeat = [&](const Event& event) {
    return rules_.monitors.actions[event.cause] == Action::log && under_way.contains(entry_of(event));
  };
  held_.erase(std::remove_if(held_.begin() + known, held_.end(), is_repeat), held_.end());
}

// An opening look logs the pairs that are already within a limit. One by the old rules shows which are old news.
std::set<Driver::Entry> Driver::entries_under_way(double time) {
  const auto is_logged = [&](int what) { return rules_.monitors.actions[what] == Action::log; };
  if (!is_logged(cause::distance) && !is_logged(cause::close_encounter) && !is_logged(cause::collision)) return {};
  ChoreArguments arguments = chore_arguments(state_.systems(), time);
  arguments.next_sample = never;
  arguments.old_constants = rules_.constants;
  run_chore("reopen", arguments);
  const auto known = std::ssize(held_);
  reach(state_.systems(), time, false);
  const auto repeats = std::ranges::stable_partition(held_.begin() + known, held_.end(), [&](const Event& event) {
    return event.cause < cause::distance || event.cause > cause::collision || event.other < 0 ||
           !is_logged(event.cause);
  });
  std::set<Entry> entries;
  for (const Event& event : repeats) entries.insert(entry_of(event));
  held_.erase(repeats.begin(), repeats.end());
  return entries;
}

bool Driver::advance(double time, const AgendaView& agenda) {
  is_closed_ = false;
  agenda_ = agenda;
  own_steps_ = reach(state_.systems(), time, false, true);
  agenda_ = {};
  if (model_->method().is_adaptive()) {
    run_chore("copy", chore_arguments(state_.systems(), time));
    reach(state_.copy(), time, true);
    state_.show_copy();
  }
  return !has_fault_;
}

double Driver::take_step_count() {
  const UInt64 steps = parallel::sum(own_steps_);
  return static_cast<double>(steps - std::exchange(steps_, steps));
}

void Driver::close() {
  if (state_.shows_copy() && !roster_.used_monitors.empty() && !std::exchange(is_closed_, true)) {
    run_chore("end_step", chore_arguments(state_.systems(), 0));
    reach(state_.copy(), 0, false);
  }
  run_chore("close", chore_arguments({.records = state_.shown()}, 0));
}

void Driver::drop_undone_events(double time) {
  std::erase_if(held_, [&](const Event& event) {
    if (event.time <= time) return false;
    double reached = 0;
    device_.download(std::as_writable_bytes(std::span(&reached, 1)),
                     &Record{state_.systems().records.row(deal::place_of(event.system))}[field::time]);
    return reached <= time;
  });
}

void Driver::keep(io::StateArchive& archive) {
  archive.records("held events", held_);
  archive.value("system steps", steps_);
  if (archive.is_restoring())
    held_ = deal::send_each(held_, [](const Event& event) { return deal::owner(event.system); });
}

std::vector<Event> Driver::take_events(double time, bool is_last) {
  const auto due = std::ranges::partition(
      held_, [&](const Event& event) { return event.time > time || (event.time == time && !is_last); });
  std::vector<Event> taken(due.begin(), due.end());
  held_.erase(due.begin(), due.end());
  return taken;
}

// More than one step of one system can ever need, so that some system always gets on.
UInt64 Driver::event_capacity(const Model& model) const {
  constexpr Int64 most_for_a_pair = 1024;
  const Int64 pairs = roster_.layout.bodies * (roster_.layout.bodies - 1) / 2;
  const Int64 for_one = pairs * most_for_a_pair + std::ssize(model.watch().sample_times) + cause::limit;
  constexpr Int64 for_each_system = 16;
  return for_one + std::min(for_each_system * roster_.population.held(), Int64{1} << 22);
}

ChoreArguments Driver::chore_arguments(const Sheets& sheets, double time) const {
  return {.sheets = sheets,
          .shown = state_.copy().records,
          .layout = roster_.layout,
          .systems = roster_.population.held(),
          .list = list_.data<Int64>(),
          .tally = tally_.data<Tally>(),
          .time = time,
          .closing_round = static_cast<double>(agenda_.last_step % agenda_.stride == 0 ? agenda_.last_step : 0),
          .has_fixed_step = !model_->method().is_adaptive(),
          .is_keplerian = model_->method().is_keplerian,
          .rules = rules_};
}

void Driver::run_chore(const std::string& name, const ChoreArguments& arguments) {
  const Int64 items = name == "list" ? divide_up<Int64>(arguments.systems, Sheet::tile) : arguments.systems;
  chores_.at(name).queue({device_.shape_for(items), bytes_of(arguments)});
}

UInt64 Driver::reach(const Sheets& sheets, double time, bool is_copy, bool may_pause) {
  AdvanceArguments arguments{.sheets = sheets,
                             .layout = roster_.layout,
                             .list = list_.data<Int64>(),
                             .tally = tally_.data<Tally>(),
                             .events = events_.data<Event>(),
                             .event_capacity = events_.size() / sizeof(Event),
                             .target = time,
                             .lands = is_copy,
                             .looks_ahead = model_->watch().looks_within(),
                             .rules = is_copy ? rules_for_copy(rules_) : rules_,
                             .agenda = agenda_};
  Tally tally{};
  bool has_more = true;
  for (int round = 0; has_more; ++round) {
    // The first round only lists the work.
    if (may_pause && round > 1 && !has_fault_) pause_();
    const Stopwatch stopwatch;
    arguments.count = static_cast<Int64>(tally.listed);
    arguments.turns = turns_;
    device_.upload(tally_.data(), bytes_of(Tally{}));
    if (arguments.count > 0)
      advance_.queue({model_->launch().shape(arguments.count), bytes_of(arguments), model_->numbers()});
    run_chore("list", chore_arguments(sheets, time));
    device_.download(std::as_writable_bytes(std::span(&tally, 1)), tally_.data());
    if (arguments.count > 0) adapt_turns(stopwatch.seconds(), tally.listed == 0);
    // A checkpoint would not hold a fault, so none is made after one.
    if (agenda_.kernels != nullptr) has_fault_ |= parallel::max(tally.faults) != 0;
    has_more = may_pause ? keep_pace(tally.listed > 0) : tally.listed > 0;
    if (is_copy || tally.events == 0) continue;
    std::vector<Event> found(tally.events);
    device_.download(std::as_writable_bytes(std::span(found)), events_.data());
    for (Event& event : found) {
      event.system = deal::system_at(event.system);
      if (event.cause != cause::none) held_.push_back(event);
    }
  }
  return tally.steps;
}

bool Driver::keep_pace(bool has_more) {
  constexpr int finished = std::numeric_limits<int>::max();
  const int fewest = parallel::min(has_more ? turns_ : finished);
  if (fewest != finished) turns_ = fewest;
  return fewest != finished;
}

// Between launches, systems that have stopped leave the list, and the host has its say.
void Driver::adapt_turns(double seconds, bool is_finished) {
  const double longest = device_.target().backend == Backend::cpu ? 0.3 : 0.1;
  constexpr double most_turns = 8192;
  const double factor = std::min(longest / seconds, is_finished ? 1.0 : 8.0);
  turns_ = static_cast<int>(std::clamp(turns_ * factor, 4.0, most_turns));
}

}  // namespace sim::ensemble
