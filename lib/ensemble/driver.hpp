#pragma once

#include <set>

#include "ensemble/kernels/chores.hpp"
#include "ensemble/model.hpp"
#include "ensemble/state.hpp"

namespace sim::ensemble {

// Launches the kernels that take the systems from one time to another, and collects their events.
class Driver {
 public:
  // `pause` is called between the launches of an advance().
  Driver(Device& device, const Roster& roster, State& state, std::function<void()> pause)
      : device_(device), roster_(roster), state_(state), pause_(std::move(pause)) {}

  [[nodiscard]] static Program chores();
  [[nodiscard]] double memory(const Model& model) const;

  // Goes on with this model. Unless it continues the last, the systems start afresh from how they are shown at `time`.
  // Its fixed steps count from the time `origin`.
  void begin(const Model& model, double time, double origin);
  // Returns whether all the values that the agenda's kernels gave were allowed.
  bool advance(double time, const AgendaView& agenda);
  // The steps that all systems have taken together since this was last asked.
  double take_step_count();
  // Makes the checks that belong at the end of a run.
  void close();
  // After a kernel. An adaptive method may have passed `time`, and then been taken back to it.
  void drop_undone_events(double time);
  void keep(io::StateArchive& archive);

  // Hands over this rank's events before `time`, and with `is_last` those at it. The rest may yet gain company.
  std::vector<Event> take_events(double time, bool is_last);

 private:
  using Entry = std::tuple<Int64, short, signed char, signed char>;

  static Entry entry_of(const Event& event) { return {event.system, event.cause, event.body, event.other}; }
  std::set<Entry> entries_under_way(double time);
  [[nodiscard]] UInt64 event_capacity(const Model& model) const;
  [[nodiscard]] ChoreArguments chore_arguments(const Sheets& sheets, double time) const;
  void run_chore(const std::string& name, const ChoreArguments& arguments);
  // Returns the steps that this rank's systems have taken since the run began.
  UInt64 reach(const Sheets& sheets, double time, bool is_copy, bool may_pause = false);
  // Ranks pause together, so their launches must take as long. Returns whether any has more to do.
  bool keep_pace(bool has_more);
  void adapt_turns(double seconds, bool is_finished);

  Device& device_;
  const Roster& roster_;
  State& state_;
  std::function<void()> pause_;
  const Model* model_ = nullptr;
  Rules rules_{};
  Kernel advance_;
  std::map<std::string, Kernel> chores_;
  Buffer list_;
  Buffer tally_;
  Buffer events_;
  Buffer samples_;
  std::vector<Event> held_;
  AgendaView agenda_;
  bool has_fault_ = false;
  bool is_closed_ = false;
  UInt64 own_steps_ = 0;
  UInt64 steps_ = 0;
  int turns_ = 16;
};

}  // namespace sim::ensemble
