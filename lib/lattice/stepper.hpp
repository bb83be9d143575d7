#pragma once

#include "lattice/kernels/gauges.hpp"
#include "lattice/model_kernels.hpp"

namespace sim::lattice {

// What the kernels reported, in lattice units.
struct Report {
  struct Fault {
    Int64 step;
    Cell cell;
  };

  std::optional<Fault> fault;
  double excess_mass = 0;
  double kinetic_energy = 0;
  double top_speed = 0;
};

// A way to take steps. All give the same bits.
class Marcher {
 public:
  Marcher() = default;
  Marcher(const Marcher&) = delete;
  Marcher& operator=(const Marcher&) = delete;
  virtual ~Marcher() = default;

  [[nodiscard]] virtual std::vector<Program> programs() const = 0;
  [[nodiscard]] virtual LaunchShape launch_shape() const = 0;
  // How many layers of the halo it needs, and leaves up to date.
  [[nodiscard]] virtual int reach() const { return 1; }
  // At the start of its stage, once the words are written.
  virtual void prepare(State& state) = 0;
  // Queues the steps up to `end`. Returns whether they gather statistics, which they may if it is `wanted`.
  virtual bool queue(State& state, Int64 end, bool wanted) = 0;
  // If it is still finding its fastest way, the steps that it wants to be given at a time. Otherwise 0.
  [[nodiscard]] virtual Int64 trial_steps() const { return 0; }
};

using Marchers = std::vector<std::unique_ptr<Marcher>>;

// `steps_per_sweep` is empty for the best.
std::unique_ptr<Marcher> make_dense_marcher(const ModelKernels& kernels, const Target& target, LaunchRequest request,
                                            std::optional<int> steps_per_sweep, bool outgrows_cache = false);
// The likeliest to be fast comes first. There are none unless the box is flat and small.
Marchers make_patch_marchers(const ModelKernels& kernels, const Target& target);
// For a device that has the whole box, and a free hand.
std::unique_ptr<Marcher> make_tuned_marcher(const ModelKernels& kernels, const Target& target);
std::unique_ptr<Marcher> make_sparse_marcher(const ModelKernels& kernels, LaunchRequest request, Int64 fluid_cells);
double sparse_bytes_per_cell(const Method& method);

// Runs the kernels of one stage. What it reports is of all ranks.
class Stepper {
 public:
  struct Gauging {
    FieldRange cells;
    int axis = 0;
    Int64 samples = 0;
    double threshold = 0;
  };

  Stepper(const Model& model, Device& device, const Target& target, LaunchRequest request,
          const scenario::Setting& steps_per_sweep, const Geometry& geometry);

  [[nodiscard]] const ModelKernels& kernels() const { return kernels_; }
  [[nodiscard]] std::vector<Program> programs() const;
  [[nodiscard]] LaunchShape launch_shape() const { return marcher_->launch_shape(); }

  void prepare(State& state);
  // After any change to the state but a step.
  void refresh_halo(State& state) const { state.halos.refresh(CellArray::of(state.present), marcher_->reach()); }
  // The report holds statistics only if `measured`. It stops early after a fault.
  Report advance(State& state, Int64 steps, bool measured);
  Report measure(State& state);
  void add_density(State& state, double amount) const;
  std::vector<GaugeReading> sum_momentum(const State& state, const std::vector<Gauging>& slabs);
  Cell find_fastest(const State& state);
  GaugeReading count_zigzags(const State& state, Int64 samples, double threshold);

 private:
  void queue_measure(const State& state, Int64 first_step) const;
  Report collect(State& state, Int64 first_step) const;
  // Of this rank's cells.
  std::vector<GaugeReading> read(const Kernel& gauge, const State& state, const std::vector<Gauging>& gaugings);

  ModelKernels kernels_;
  std::unique_ptr<Marcher> marcher_;
  Program gauges_;
  Kernel measure_;
  Kernel add_density_;
  Kernel sum_momentum_;
  Kernel count_zigzags_;
  Buffer readings_;
};

}  // namespace sim::lattice
