#pragma once

#include "particles/kernels/step.hpp"

namespace sim::particles {

constexpr int most_persistent_threads = 512;

template <class Real>
struct PersistentArguments {
  StepArguments<Real> first;
  Int64 end;
  UInt32* arrivals;
};

// Takes whole steps in one launch, until the end or a halt. For a small system, launches would cost more than steps.
template <class Model, class Team>
struct PersistentSteps {
  using One = Step<Model, Team, Phase::whole>;
  using Arguments = PersistentArguments<typename Model::Real>;
  using Numbers = typename One::Numbers;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    auto now = arguments.first;
    const auto& first = arguments.first.store;
    // A block that is ahead can only call a halt for a later step, so all leave together.
    for (bool is_flipped = true; now.step < arguments.end && now.step < first.status->halt; is_flipped = !is_flipped) {
      One::run(block, now, numbers);
      block.grid_barrier(arguments.arrivals);
      ++now.step;
      now.is_staggered = true;
      now.store.positions = is_flipped ? first.next_positions : first.positions;
      now.store.velocities = is_flipped ? first.next_velocities : first.velocities;
      now.store.next_positions = is_flipped ? first.positions : first.next_positions;
      now.store.next_velocities = is_flipped ? first.velocities : first.next_velocities;
    }
  }
};

}  // namespace sim::particles
