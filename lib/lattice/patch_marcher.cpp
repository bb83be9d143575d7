#include <fmt/core.h>

#include "lattice/kernels/patch.hpp"
#include "lattice/stepper.hpp"
#include "lattice/sweep_shape.hpp"

namespace sim::lattice {
namespace {

class PatchMarcher : public Marcher {
 public:
  PatchMarcher(const ModelKernels& kernels, int rows, int rim)
      : kernels_(kernels),
        rim_(rim),
        tiling_{{kernels.method().grid.size[0], 1, kernels.method().grid.size[1]},
                {patch_columns - 2 * rim, 1, rows - 2 * rim}},
        launch_{tiling_.count(), patch_columns * rows,
                kernels.method().real_bytes() * kernels.method().channels() * patch_columns * rows},
        program_(kernels.program("patch", "patch.hpp",
                                 {{"run", fmt::format("lattice::Patch<Model, {}>", rows), launch_.threads}})) {}

  [[nodiscard]] std::vector<Program> programs() const override { return {program_}; }
  [[nodiscard]] LaunchShape launch_shape() const override { return launch_; }

  // A guess in microseconds a step, which only decides the rims that are tried.
  [[nodiscard]] double cost() const {
    const auto waves = static_cast<double>(divide_up<Int64>(launch_.blocks, kernels_.device().workers()));
    return (2.5 + waves * (1 + 0.4 * rim_)) / rim_;
  }

  void prepare(State& state) override {
    state.make_spare(kernels_.device());
    kernel_ = kernels_.device().kernel(program_, "run");
  }

  bool queue(State& state, Int64 end, bool /*wanted*/) override {
    for (const Int64 first = state.step; state.step < end;) {
      PatchArguments arguments{kernels_.arguments(state, first).sweep,
                               static_cast<int>(std::min<Int64>(rim_, end - state.step)), rim_};
      arguments.sweep.tiling = tiling_;
      std::vector<std::byte> numbers = kernels_.numbers(state.step, arguments.steps - 1);
      numbers.resize(numbers.size() / arguments.steps * most_patch_steps);
      kernel_.queue({launch_, bytes_of(arguments), std::move(numbers)});
      std::swap(state.present, state.spare);
      state.step += arguments.steps;
    }
    return false;
  }

 private:
  const ModelKernels& kernels_;
  int rim_;
  Tiling tiling_;
  LaunchShape launch_;
  Program program_;
  Kernel kernel_;
};

}  // namespace

Marchers make_patch_marchers(const ModelKernels& kernels, const Target& target) {
  constexpr Int64 most_cells = 400'000;
  constexpr std::size_t most_numbers = 40;  // a launch carries those of all its steps
  const Method& method = kernels.method();
  if (method.grid.dimensions() != 2 || method.grid.cells() > most_cells || kernels.emitter().count() > most_numbers)
    return {};
  const auto fitting = static_cast<int>(target.shared_bytes / (method.real_bytes() * method.channels()));
  const int rows = std::min(roomy_threads(method, 1), fitting) / patch_columns;
  std::vector<std::unique_ptr<PatchMarcher>> all;
  for (int rim = 2; rim <= most_patch_steps && 2 * rim < rows; ++rim)
    all.push_back(std::make_unique<PatchMarcher>(kernels, rows, rim));
  std::ranges::stable_sort(all, {}, &PatchMarcher::cost);
  all.resize(std::min<std::size_t>(all.size(), 3));
  return {std::move_iterator(all.begin()), std::move_iterator(all.end())};
}

}  // namespace sim::lattice
