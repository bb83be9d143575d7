#pragma once

#include "sets/kernel_settings.hpp"
#include "sets/user_fields.hpp"

namespace sim::objects {

// Runs users' kernels over one set of objects, in order, and many steps at a time.
class Sweeper {
 public:
  struct Code {
    formula::Procedure procedure;
    Int64 every = 1;
  };

  // `timed` has the names that are the same for all objects. The result adds those of one object, for its code.
  static formula::Scope scope_for(const sets::UserFields& fields, const formula::Scope& timed);

  // `name` is the set's.
  Sweeper(Device& device, const Target& target, std::string name, const sets::UserFields& fields, double seed,
          const std::vector<Code>& kernels);

  [[nodiscard]] bool is_idle() const { return schedules_.empty(); }
  [[nodiscard]] Program program() const;
  [[nodiscard]] LaunchShape shape() const;
  // Neither changes any result.
  void number_from(Int64 first_id) { first_id_ = first_id; }
  void set_launch(LaunchRequest launch);
  void limit_steps_per_sweep(Int64 steps) { most_rounds_ = std::clamp<Int64>(steps / stride_, 1, most_rounds_); }

  // So that the first step need not.
  void load();
  // Begins the steps after `done`, up to `last`, and returns at once.
  void start(Int64 done, Int64 last);
  // Throws a RunError if a field is no longer a finite number.
  void await();

 private:
  struct Timing {
    Int64 every;
    UInt32 first_site;
  };

  // For each thread of a GPU.
  [[nodiscard]] int width() const;

  Device& device_;
  Backend backend_;
  std::string name_;
  const sets::UserFields& fields_;
  UInt32 seed_;
  formula::Emitter emitter_{formula::Emitter::Arithmetic::vector};
  std::string code_;
  std::vector<Timing> schedules_;
  Int64 stride_ = 1;
  Int64 most_rounds_ = 1 << 30;
  LaunchRequest launch_{.threads = sets::usual_work_size};
  std::optional<Kernel> kernel_;
  Buffer fault_;
  Int64 first_id_ = 0;
  Int64 last_ = 0;
};

}  // namespace sim::objects
