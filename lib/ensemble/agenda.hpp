#pragma once

#include "ensemble/kernels/arguments.hpp"
#include "sets/kernel_pass.hpp"

namespace sim::ensemble {

// The users' kernels that one stage's integrator runs within its own launches.
class Agenda {
 public:
  void add(const sets::KernelPass& kernel);

  [[nodiscard]] bool is_empty() const { return kernels_.empty(); }
  // Steps from one round of them to the next.
  [[nodiscard]] Int64 stride() const { return stride_; }
  // What comes before the type `Model`, and what goes in it.
  [[nodiscard]] std::string types() const;
  [[nodiscard]] std::string members() const;
  // The most steps that one plan can be for.
  [[nodiscard]] Int64 longest_span() const;

  // For the steps after `first`, up to `last`. Fixed steps count from the step `origin`.
  AgendaView plan(Device& device, Int64 origin, Int64 first, Int64 last);
  // Throws a RunError for the first value of the last plan that was not allowed. It is collective.
  void reject_faults(Device& device) const;

 private:
  [[nodiscard]] Int64 numbers_in_round() const;
  [[nodiscard]] Int64 most_rounds() const;

  std::vector<const sets::KernelPass*> kernels_;
  Int64 stride_ = 0;
  Int64 first_round_ = 0;  // its step
  bool varies_in_time_ = false;
  Buffer entries_;
  Buffer numbers_;
  Buffer faults_;
};

}  // namespace sim::ensemble
