#include <fmt/core.h>

#include "device/tuner.hpp"
#include "lattice/cpu_tiling.hpp"
#include "lattice/stepper.hpp"
#include "lattice/sweep_shape.hpp"

namespace sim::lattice {
namespace {

// Marches in the way that turns out fastest.
class TunedMarcher : public Marcher {
 public:
  TunedMarcher(const ModelKernels& kernels, Marchers ways) : kernels_(kernels), ways_(std::move(ways)) {}

  [[nodiscard]] std::vector<Program> programs() const override {
    std::vector<Program> all;
    for (const auto& way : ways_) all.append_range(way->programs());
    return all;
  }

  [[nodiscard]] LaunchShape launch_shape() const override { return ways_[tuner_ ? tuner_->best() : 0]->launch_shape(); }

  void prepare(State& state) override {
    for (const auto& way : ways_) way->prepare(state);
    const Cell& size = kernels_.method().grid.size;
    tuner_.emplace(kernels_.device(), fmt::format("{} {} {}\n{}", size[0], size[1], size[2], programs().front().code),
                   std::ssize(ways_));
  }

  [[nodiscard]] Int64 trial_steps() const override {
    if (!tuner_->is_trying()) return 0;
    const bool on_cpu = kernels_.device().target().backend == Backend::cpu;
    const Int64 updates = on_cpu ? Int64{1'000'000} * kernels_.device().workers() : 200'000'000;
    // Whole sweeps. On a GPU, one length suits all ways.
    const Int64 unit = on_cpu ? ways_[tuner_->next()]->reach() : 2;
    return unit * std::clamp<Int64>(updates / kernels_.method().grid.cells() / unit, 1, 60);
  }

  bool queue(State& state, Int64 end, bool wanted) override {
    if (end - state.step != trial_steps() || wanted) return ways_[tuner_->best()]->queue(state, end, wanted);
    tuner_->try_next([&](int way) {
      const Int64 steps = end - state.step;
      ways_[way]->queue(state, end, false);
      return static_cast<double>(steps);
    });
    return false;
  }

 private:
  const ModelKernels& kernels_;
  Marchers ways_;
  std::optional<Tuner> tuner_;
};

}  // namespace

std::unique_ptr<Marcher> make_tuned_marcher(const ModelKernels& kernels, const Target& target) {
  if (target.backend == Backend::cpu) {
    Marchers ways;
    for (const SweepShape& shape : promising_shapes_for_cpu(kernels.method(), kernels.device().workers()))
      ways.push_back(make_dense_marcher(kernels, target, {}, shape.steps, shape.outgrows_cache));
    return std::make_unique<TunedMarcher>(kernels, std::move(ways));
  }
  Marchers ways = make_patch_marchers(kernels, target);
  // Patches that come in several waves lose to sweeps more often than not.
  const bool patches_lead = !ways.empty() && ways.front()->launch_shape().blocks <= 3 * kernels.device().workers();
  const int steps = best_steps_per_sweep(kernels.method(), target);
  ways.insert(patches_lead ? ways.end() : ways.begin(), make_dense_marcher(kernels, target, {}, steps));
  if (steps > 1) ways.push_back(make_dense_marcher(kernels, target, {}, 1));
  return std::make_unique<TunedMarcher>(kernels, std::move(ways));
}

}  // namespace sim::lattice
