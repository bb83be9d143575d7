#pragma once

#include "device/device.hpp"
#include "ensemble/kernels/arguments.hpp"
#include "ensemble/roster.hpp"
#include "io/state_archive.hpp"

namespace sim::ensemble {

// All that evolves, on the device.
class State {
 public:
  // `has_copy` is for runs with an adaptive stage, whose systems are shown through a copy that lands on the time.
  State(const Roster& roster, int work_fields, bool has_copy);

  [[nodiscard]] double memory() const;
  // Allocates it, and fills in the systems at time 0.
  void create(Device& device);

  [[nodiscard]] const Sheets& systems() const { return systems_; }
  [[nodiscard]] const Sheets& copy() const { return copy_; }
  // The records at the run's present time.
  [[nodiscard]] const Sheet& shown() const { return shows_copy_ ? copy_.records : systems_.records; }
  [[nodiscard]] bool shows_copy() const { return shows_copy_; }
  void show_copy() { shows_copy_ = true; }
  // Makes what is shown the systems themselves.
  void adopt_shown();
  void keep(io::StateArchive& archive, Device& device);

  // Calls visit(records, count) for each run of the shown systems, brought to the host. All ranks make as
  // many calls, and the runs of one call together are a run of all the systems.
  void download(Device& device, const std::function<void(const Sheet&, Int64)>& visit) const;

 private:
  void fill(const Record& record, Int64 system) const;

  const Roster& roster_;
  bool has_copy_;
  bool shows_copy_ = false;
  Sheets systems_;
  Sheets copy_;
  std::vector<Buffer> buffers_;
};

}  // namespace sim::ensemble
