#pragma once

#include "particles/mixture.hpp"
#include "particles/state.hpp"

namespace sim::particles {

// Foresees how long neighbour lists will be and how long they will last, and so which skin costs least. It learns from
// the lists so far, never from a clock, so runs repeat.
class Forecast {
 public:
  explicit Forecast(const State& state) : state_(state) {}

  // Before the run: a kernel, a flux or a `form` will search this far, once in so many steps.
  void expect_searches(double reach, Int64 every);
  // `usual_move` is how far a particle goes in a step, or 0 if that is not known.
  void guess_pace(double usual_move);
  // From lists that are being replaced. `is_early` says that they did not live out their skin.
  void learn_pace(double skin, Int64 age, bool is_early);
  void learn_crowding(double neighbours, double reach) { crowding_ = neighbours / mean_within(reach); }
  void keep(io::StateArchive& archive);

  [[nodiscard]] Mixture mixture_of(const Pairs& pairs) const { return {pairs, state_.census, state_.box.dimensions}; }
  [[nodiscard]] double search_reach() const { return search_reach_; }
  [[nodiscard]] double best_skin(const Pairs& pairs) const { return best_skin(pairs, top_move_, crowding_); }
  // In steps.
  [[nodiscard]] Int64 life_of(double skin) const;
  [[nodiscard]] double neighbours_within(double reach) const { return crowding_ * mean_within(reach); }
  // Of each particle, about, with the skin that a stage starts with.
  [[nodiscard]] double expected_neighbours(const Pairs& pairs, double usual_move) const;

 private:
  // At the mean density.
  [[nodiscard]] double mean_within(double reach) const;
  [[nodiscard]] double best_skin(const Pairs& pairs, double top_move, double crowding) const;

  const State& state_;
  double search_reach_ = 0;   // the longest expected
  double search_rate_ = 0;    // the most often that any comes, in a step
  double top_move_ = 0;       // by the fastest particle in a step, as the lists' lives show it
  double crowding_ = 1;       // the neighbours found, over those at the mean density
  Int64 interrupted_at_ = 0;  // the last early rebuild
  Int64 interruptions_apart_ = 0;
};

}  // namespace sim::particles
