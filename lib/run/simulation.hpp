#pragma once

#include "particles/part.hpp"
#include "run/job.hpp"

namespace sim {

// A scenario that a program steps and measures for itself. It writes no output.
class Simulation {
 public:
  explicit Simulation(const run::Request& request);

  void advance(Int64 steps);
  [[nodiscard]] Int64 step() const { return step_; }
  // The present value of any formula that `observe.values` could hold.
  double measure(const std::string& formula);

  particles::Part& pairs() { return part(0); }
  particles::Part& bonds() { return part(1); }
  particles::Part& angles() { return part(2); }
  particles::Part& dihedrals() { return part(3); }

 private:
  particles::Part& part(int number);

  run::Scenario scenario_;
  std::unique_ptr<Device> device_;
  run::Job job_;
  std::map<int, particles::Part> parts_;
  Int64 step_ = 0;
};

}  // namespace sim
