#pragma once

#include "ensemble/kernels/search.hpp"

namespace sim::ensemble {

// Looks closely at one system that the screen has flagged, logs its events and acts on them. One thread does this, from
// memory, whatever the mapping. A look that finds nothing changes nothing.
template <class Model, class Block>
class Inspector {
 public:
  Inspector(const AdvanceArguments& arguments, const double* numbers, Int64 system)
      : arguments_(arguments),
        rules_(arguments.rules),
        numbers_(numbers),
        system_(system),
        record_{arguments.sheets.records.row(system), Model::bodies},
        before_(record_[field::look] == look::step ? Record{arguments.sheets.before.row(system), Model::bodies}
                                                   : record_) {}

  // If the event buffer is full, the look is left for a later launch.
  void run() {
    const bool is_opening = record_[field::look] == look::opening;
    if (is_opening || record_[field::look] == look::edited) prepare_screen();
    if (is_finite()) {
      if (!handle_events()) return;
      remember();
      if (record_.is_running()) record_[field::status] = is_opening ? opening_fault() : audit();
    } else {
      record_.copy_from(before_, arguments_.sheets.before.fields);
      record_[field::status] = cause::not_finite;
    }
    record_[field::look] = look::none;
  }

 private:
  [[nodiscard]] SystemView<Record> view() const { return {record_, rules_.constants}; }
  [[nodiscard]] Action action(const Event& event) const { return rules_.monitors.actions[event.cause]; }

  [[nodiscard]] bool is_finite() const {
    double sum = record_[field::time];
    for (int body = 0; body < Model::bodies; ++body)
      sum += squared(record_.motion(body).position) + squared(record_.motion(body).velocity) + record_.mass(body);
    return sum < never;
  }

  bool handle_events() {
    constexpr int usual_most = 4;
    Search<Model> search(before_, record_, rules_, numbers_);
    Array<Event, usual_most> found;
    const int count = search.run(found.items, usual_most);
    if (count == 0) return true;
    const UInt64 first = Block::atomic_add(&arguments_.tally->events_claimed, static_cast<UInt64>(count));
    if (first + count > arguments_.event_capacity) return false;
    Block::atomic_max(&arguments_.tally->events, first + count);
    Event* events = arguments_.events + first;
    for (int i = 0; i < smaller(count, usual_most); ++i) events[i] = found[i];
    if (count > usual_most) search.run(events, count);
    act(search, events, count);
    return true;
  }

  SIM_OUT_OF_LINE void act(const Search<Model>& search, Event* events, int count) {
    const Event* stop = nullptr;
    bool merges = false;
    for (Event* event = events; event != events + count; ++event) {
      event->system = system_;
      if (is_overtaken(*event, events, count)) event->cause = cause::none;
      merges |= action(*event) == Action::merge;
      if (action(*event) == Action::stop && (stop == nullptr || event->time < stop->time)) stop = event;
    }
    const bool rewinds = stop != nullptr && (stop->time < record_[field::time] || stop->cause == cause::unresolved);
    // Neither a merger nor an interpolation is the integrator's error.
    const double error = merges || rewinds ? energy_drift(before_, rules_.constants) : 0;
    if (rewinds) rewind(search, stop->time);
    for (Event* event = events; event != events + count; ++event) {
      if (stop != nullptr && event->time > stop->time) event->cause = cause::none;
      if (action(*event) == Action::merge && !merge(event->body, event->other)) event->cause = cause::none;
      if (event->cause >= cause::first_monitor) note(*event);
    }
    if (merges || rewinds) rebase_energy(record_, rules_.constants, absolute(error) < never ? error : 0);
    if (stop != nullptr) record_[field::status] = stop->cause;
  }

  // Two bodies that have merged do nothing more to each other.
  [[nodiscard]] bool is_overtaken(const Event& event, const Event* events, int count) const {
    if (event.cause != cause::unresolved) return false;
    for (const Event* other = events; other != events + count; ++other) {
      if (action(*other) == Action::merge && other->body == event.body && other->other == event.other) return true;
    }
    return false;
  }

  void note(const Event& event) const {
    double& fired = record_[arguments_.layout.fired(event.cause)];
    fired = smaller(fired, event.time);
    const bool is_far = event.cause == cause::distance && event.other < 0;
    if (event.cause != cause::ejection && !is_far) return;
    record_.add_mark(event.body, is_far ? mark::distant : mark::ejected);
    prepare_screen();
  }

  SIM_OUT_OF_LINE void rewind(const Search<Model>& search, double when) const {
    const SystemView<Record> start{before_, rules_.constants};
    const double time = when - before_[field::time];
    Array<Motion<double>, Model::bodies> relative{};
    Motion<double> star = start.barycentre();
    star.position = add_scaled(star.position, time, star.velocity);
    for (int body = 1; body < Model::bodies; ++body) {
      if (record_.has(body)) relative[body] = search.path(body).at(time);
      star = add_scaled(star, -start.mass(body) / start.total_mass(), relative[body]);
    }
    for (int body = 0; body < Model::bodies; ++body) {
      if (record_.has(body)) record_.set_motion(body, time == 0 ? before_.motion(body) : star + relative[body]);
    }
    record_[field::time] = when;
  }

  // At the step's end, where their centre of mass is right even if they have passed through each other. The star or
  // the heavier body lives on. Returns false if one of them has already gone.
  [[nodiscard]] SIM_OUT_OF_LINE bool merge(int i, int j) const {
    if (!record_.has(i) || !record_.has(j)) return false;
    const int kept = i == 0 || record_.mass(i) >= record_.mass(j) ? i : j;
    const int lost = i + j - kept;
    const double mass = record_.mass(i) + record_.mass(j);
    const double share = mass > 0 ? record_.mass(lost) / mass : 0.5;
    const auto cube = [&](int body) { return record_.radius(body) * record_.radius(body) * record_.radius(body); };
    record_.set_motion(kept, add_scaled(record_.motion(kept), share, record_.motion(lost) - record_.motion(kept)));
    record_.of(kept, body_field::radius) = ::cbrt(cube(i) + cube(j));
    record_.of(kept, body_field::mass) = mass;
    record_.remove(lost);
    if constexpr (Model::has_megno) record_.set_motion_at(arguments_.layout.tangent(lost), {});
    record_[field::needs_start] = 1;
    prepare_screen();
    return true;
  }

  SIM_OUT_OF_LINE void prepare_screen() const {
    const Monitors& monitors = rules_.monitors;
    for (int body = 0; body < Model::bodies; ++body) {
      const double root = ::cbrt(rules_.constants.g * record_.mass(body));
      record_.of(body, body_field::bulk) = root * root;
      double limit = never;
      if (monitors.has(cause::ejection) && !record_.has_mark(body, mark::ejected | mark::absent))
        limit = monitors.ejection_distance;
      if (monitors.has(cause::distance) && !record_.has_mark(body, mark::distant | mark::absent))
        limit = smaller(limit, monitors.max_distance);
      record_.of(body, body_field::outer_limit) = smaller(limit * limit, never);
    }
  }

  // So that nothing is logged twice.
  void remember() const {
    const Monitors& monitors = rules_.monitors;
    if (record_[field::next_sample] <= record_[field::time]) {
      Int64 next = monitors.find_sample(record_[field::time]);
      if (next < monitors.sample_count && monitors.sample_times[next] == record_[field::time]) ++next;
      record_[field::next_sample] = next < monitors.sample_count ? monitors.sample_times[next] : never;
    }
    if constexpr (Model::watches_crossings) {
      for (int body = 0; body < Model::bodies; ++body) record_.of(body, body_field::crossed) = 0;
      view().template compare_orbits<Model::bodies>([&](int i, int j, bool cross) {
        if (cross) record_.of(i, body_field::crossed) += static_cast<double>(UInt64{1} << j);
      });
    }
    record_[field::signature] = signature_of<Model>(view(), numbers_);
  }

  // Such as two bodies in one place.
  [[nodiscard]] int opening_fault() const {
    return absolute(energy_drift(record_, rules_.constants)) < never ? cause::none : cause::not_finite;
  }

  [[nodiscard]] int audit() const {
    const double time = record_[field::time];
    const double steps = record_[field::steps];
    if (Model::is_adaptive && has_collapsed(record_[field::next_step], time)) return cause::step_collapse;
    if (steps >= rules_.step_budget && time < rules_.duration) return cause::step_budget;
    if (static_cast<Int64>(steps) % steps_between_audits != 0) return cause::none;
    // A system that could never finish at its pace so far need not spend the whole budget to show it.
    constexpr double grace = 1 << 18;
    if (Model::is_adaptive && steps > grace + rules_.step_budget * (time / rules_.duration)) return cause::step_budget;
    if (absolute(energy_drift(record_, rules_.constants)) > rules_.energy_limit) return cause::energy_limit;
    if constexpr (Model::has_megno) shorten_tangent();
    return cause::none;
  }

  // Before it overflows. Only its direction matters.
  void shorten_tangent() const {
    const int first = arguments_.layout.tangent(0);
    double longest = 0;
    for (int i = 0; i < 6 * Model::bodies; ++i) longest = larger(longest, absolute(record_[first + i]));
    if (longest < 1e40) return;
    for (int i = 0; i < 6 * Model::bodies; ++i) record_[first + i] /= longest;
    record_[field::needs_start] = 1;
  }

  const AdvanceArguments& arguments_;
  const Rules& rules_;
  const double* numbers_;
  Int64 system_;
  Record record_;
  Record before_;
};

}  // namespace sim::ensemble
