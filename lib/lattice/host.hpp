#pragma once

#include <functional>

#include "lattice/kernels/gate.hpp"
#include "lattice/model_kernels.hpp"
#include "sets/engine.hpp"

namespace sim::lattice {

// How far past a cut a guest may read the cells.
constexpr int guest_layers = 3;

// What lives in the fluid, and does its own work between the fluid's steps.
class Guest {
 public:
  using QueueStep = std::function<void(const Gate&)>;

  Guest() = default;
  Guest(const Guest&) = delete;
  Guest& operator=(const Guest&) = delete;
  virtual ~Guest() = default;

  // Brings the state to step `end`. It takes back the steps whose gates it shut.
  virtual void march(Int64 end, const QueueStep& queue_step) = 0;
};

// A lattice, opened up for a guest to read and change.
struct Host {
  std::unique_ptr<sets::Engine> engine;
  State* state;
  std::vector<const ModelKernels*> kernels;  // of each stage
};

Host make_host(const sets::EngineContext& context);

}  // namespace sim::lattice
