#pragma once

#include "lattice/state.hpp"
#include "lattice/sweep_shape.hpp"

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

// Runs the kernels of one stage.
class Stepper {
 public:
  // `steps_per_sweep` is empty for the best.
  Stepper(const Model& model, Device& device, const Target& target, LaunchRequest request,
          std::optional<int> steps_per_sweep);

  [[nodiscard]] std::vector<Program> programs() const;
  [[nodiscard]] Program start_program() const;
  [[nodiscard]] LaunchShape launch_shape() const { return fused_.launch; }

  void initialise(State& state) const;
  // The report holds statistics only if `measured`. It stops early after a fault.
  Report advance(State& state, Int64 steps, bool measured);
  Report measure(State& state);

 private:
  struct Sweep {
    SweepShape shape;
    Tiling tiling;
    LaunchShape launch;
    Program program;
    Kernel kernel;
  };

  [[nodiscard]] Sweep plan_sweep(const Target& target, LaunchRequest request, int steps) const;
  [[nodiscard]] Program make_program(const std::string& name, const std::string& header, const std::string& type,
                                     int threads) const;
  [[nodiscard]] SweepArguments arguments(const State& state, Int64 first_step) const;
  [[nodiscard]] std::vector<std::byte> numbers(Int64 step, int steps) const;
  void load_kernels();
  void queue_sweep(const Sweep& sweep, State& state, Int64 first_step, bool measures) const;
  void queue_measure(const State& state, Int64 first_step) const;
  Report collect(State& state, Int64 first_step) const;

  const Model& model_;
  Device& device_;
  formula::Emitter emitter_;
  std::string model_code_;
  Sweep fused_;
  Sweep single_;
  Program measure_program_;
  std::optional<Kernel> measure_;
};

}  // namespace sim::lattice
