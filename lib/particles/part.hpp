#pragma once

#include "particles/engine.hpp"

namespace sim::particles {

// The pairs, bonds, angles or dihedrals of a running engine, for a program that moves them between the CPU and a GPU
// or edits them. A scenario does the same with `compute` and `stages`.
class Part {
 public:
  // `open` gives the device of a backend, and `gpu` is the number of that GPU.
  Part(ParticleEngine& engine, int part, std::function<Device&(Backend)> open, int gpu);

  [[nodiscard]] bool on_device() const { return backend_ == Backend::cuda; }
  // Which GPU, if they are on one.
  [[nodiscard]] std::optional<int> device() const { return on_device() ? std::optional(gpu_) : std::nullopt; }
  // Each does nothing if they are there already. Edits go with them.
  void to_device() { move_to(Backend::cuda); }
  void from_device() { move_to(Backend::cpu); }

  // The launch on a GPU; 0 leaves it to sim. Setting either is an error while they are on one.
  [[nodiscard]] LaunchRequest launch() const { return launch_; }
  void set_blocks(Int64 blocks);
  void set_threads(int threads);

  // Edits one term. On the CPU that holds at once, and on a GPU once the term is refreshed.
  void set_coefficient(int id, std::string_view name, double value);
  // These send only the terms named, or all that were edited.
  void refresh(int id) { refresh(std::span(&id, 1)); }
  void refresh(std::span<const int> ids);
  void refresh();

 private:
  [[nodiscard]] const Terms& terms() const { return engine_.configuration().terms.at(part_); }
  void move_to(Backend backend);
  void check_launch(Int64 value, Int64 most) const;
  void check_id(int id) const;

  ParticleEngine& engine_;
  int part_;
  std::function<Device&(Backend)> open_;
  int gpu_;
  Backend backend_;
  LaunchRequest launch_;
  std::map<int, std::map<int, double>> unsent_;  // by term and column
};

}  // namespace sim::particles
