#pragma once

#include "lattice/kernels/cell_by_cell.hpp"
#include "lattice/state.hpp"

namespace sim::lattice {

// What all kernels of one stage's model share: its code, its numbers and their arguments.
class ModelKernels {
 public:
  ModelKernels(const Model& model, Device& device)
      : model_(model), device_(device), code_(model.declare("Model", emitter_)) {}

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] const Method& method() const { return model_.method(); }
  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] const formula::Emitter& emitter() const { return emitter_; }

  [[nodiscard]] Program program(const std::string& name, const std::string& header,
                                std::vector<Program::Entry> entries) const {
    return {name, {"lattice/kernels/" + header}, code_, std::move(entries)};
  }

  // For each of this rank's cells. Faults are counted from `first_step`.
  [[nodiscard]] CellArguments arguments(const State& state, Int64 first_step) const {
    constexpr std::size_t cache_bytes = std::size_t{16} << 20;
    return {{.source = state.present.view(),
             .destination = state.spare.view(),
             .words = state.geometry.words(),
             .extent = method().grid.extent(),
             .tally = state.tally.data<Tally>(),
             .step = static_cast<int>(state.step - first_step),
             .bypass_cache = state.present.shape().bytes() > cache_bytes,
             .links = state.geometry.links()},
            method().grid.own_cells()};
  }

  // As they stand before each of some steps, and after the last.
  [[nodiscard]] std::vector<std::byte> numbers(Int64 step, int steps) const {
    std::vector<std::byte> bytes;
    for (Int64 at = step; at <= step + steps; ++at) {
      if (method().is_double) {
        emitter_.append_numbers<double>(bytes, static_cast<double>(at));
      } else {
        emitter_.append_numbers<float>(bytes, static_cast<double>(at));
      }
    }
    return bytes;
  }

 private:
  const Model& model_;
  Device& device_;
  formula::Emitter emitter_;
  std::string code_;
};

}  // namespace sim::lattice
