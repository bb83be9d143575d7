#pragma once

#include "ensemble/kernels/mapping.hpp"
#include "ensemble/methods.hpp"
#include "sets/engine.hpp"

namespace sim::ensemble {

// How the systems of one stage are spread over a device.
class LaunchPlan {
 public:
  LaunchPlan(const sets::EngineContext& context, std::size_t stage, Int64 systems, int bodies, bool has_megno);

  // Users' kernels will come between the steps this often.
  void expect_stints_of(Int64 steps);

  // The kernel that steps, for a type named `Model`.
  [[nodiscard]] Program::Entry entry() const;
  [[nodiscard]] std::string header() const;
  [[nodiscard]] LaunchShape shape(Int64 systems) const;
  [[nodiscard]] std::string describe() const;

 private:
  void choose_threads(const scenario::Stage& stage, const Target& target);

  bool is_on_gpu_;
  int workers_;
  LaunchRequest request_;
  TeamShape team_;
  bool has_short_stints_ = false;
  bool has_twins_ = false;  // on the CPU, two vectors of systems go together
  int threads_ = 1;
  int state_size_;  // the doubles that a step carries for each member
};

}  // namespace sim::ensemble
