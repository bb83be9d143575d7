#pragma once

#include "particles/neighbours.hpp"
#include "particles/physics.hpp"
#include "particles/spread.hpp"
#include "sets/engine.hpp"

namespace sim::particles {

// What of the copies of other ranks' particles is to be brought up to date. All but the properties bring the positions.
// `measures` is everything, and what closing a step leaves. Until then those arrays hold other particles' ids.
enum class Ghosts { positions, motion, properties, fields, everything, measures };

// All that lies on the engine's device, through all stages.
struct World {
  State state;
  Sorter sorter{state};
  Neighbours neighbours{state, sorter};
  std::array<TermStore, part_count> terms;

  [[nodiscard]] std::vector<const LinkTable*> links() const {
    return {&terms[1].links, &terms[2].links, &terms[3].links};
  }
  void rebuild() { neighbours.rebuild(links()); }
  // Collective. Whatever reads ghosts calls it first.
  void refresh(Ghosts what) const;
};

// Where a part is worked out, if not within the step's own kernel.
struct Posting {
  Device* device;
  Target target;
  LaunchRequest launch;
};

struct Deployment {
  Target target;
  LaunchRequest launch;
  std::array<std::optional<Posting>, part_count> postings;
};

// The kernels of one stage.
class Stepper {
 public:
  Stepper(World& world, const Physics& physics, Deployment deployment, double usual_move);
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  ~Stepper();

  // Those for the engine's own device.
  [[nodiscard]] std::vector<Program> programs() const;
  [[nodiscard]] std::vector<sets::Placement> placements() const;
  [[nodiscard]] const Deployment& deployment() const { return deployment_; }
  // Whether steps can be queued with no wait between them.
  [[nodiscard]] bool can_batch() const;

  // So that the first step need not.
  void load_kernels();
  Spread& spread() { return spread_; }
  // `is_staggered` is false for a stage's first step, whose velocities are level with its positions.
  // `is_closed` says that what `queue_closing` left for this step still holds, so the forces are known.
  void queue_step(Int64 step, bool is_staggered, bool is_closed);
  // Whether one launch can take many steps, if nothing else needs to come between them.
  [[nodiscard]] bool can_persist() const { return has_persistent_kernel() && spread_.persistent_shape(); }
  // The state must then be flipped once for each.
  void queue_persistent_steps(Int64 step, Int64 steps, bool is_staggered);
  // Leaves the level velocities, forces and energies where `ParticleElement` reads them.
  void queue_closing(Int64 step, bool is_staggered);
  void queue_term_measures(int part, Int64 step);
  // Writes one value of a part's `coefficients`, on each device that holds them.
  void send_coefficient(int part, std::size_t place, double value);

 private:
  class DetachedPart;

  [[nodiscard]] bool has_long_lists() const { return expected_neighbours_ > 40; }
  static int gpu_threads(const LaunchRequest& launch) { return launch.threads > 0 ? launch.threads : 128; }
  [[nodiscard]] int usual_team_size() const;
  [[nodiscard]] bool loads_deeply() const;
  [[nodiscard]] bool spreads() const;
  [[nodiscard]] bool has_persistent_kernel() const;
  [[nodiscard]] std::string team(const Target& target, const LaunchRequest& launch) const;
  [[nodiscard]] Program program(const std::string& name, const Target& target, const LaunchRequest& launch) const;
  [[nodiscard]] Program main_program() const;
  [[nodiscard]] Program persistent_program() const;
  [[nodiscard]] LaunchShape shape(const Device& device, const Target& target, const LaunchRequest& launch) const;
  [[nodiscard]] LaunchShape shape() const;
  StepArguments<AnyReal> arguments(Int64 step, bool is_staggered);
  const Kernel& kernel(const std::string& name);
  void queue_forces(const std::string& name, StepArguments<AnyReal> common);
  void queue_baths(const StepArguments<AnyReal>& common);

  World& world_;
  const Physics& physics_;
  Deployment deployment_;
  double expected_neighbours_;
  Spread spread_;
  Model model_;
  std::vector<std::unique_ptr<DetachedPart>> detached_;
  std::map<std::string, Kernel> kernels_;
  Buffer tables_;
  Buffer sums_;
  Buffer arrivals_;
  std::optional<LaunchShape> persistent_launch_;  // if the last steps were taken so
};

// The farthest that a particle can go in a step and still be followed.
double longest_move(const State& state, const Pairs& pairs);

}  // namespace sim::particles
