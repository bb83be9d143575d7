#include <fmt/core.h>

#include "lattice/host.hpp"
#include "lattice/stepper.hpp"
#include "lattice/sweep_shape.hpp"

namespace sim::lattice {
namespace {

// Sweeps the whole box, several steps at a time where it can.
class DenseMarcher : public Marcher {
 public:
  DenseMarcher(const ModelKernels& kernels, const Target& target, LaunchRequest request, int steps_per_sweep)
      : kernels_(kernels),
        fused_(plan_sweep(target, request, steps_per_sweep)),
        single_(plan_sweep(target, request, std::min(fused_.shape.steps, 1))) {}

  [[nodiscard]] std::vector<Program> programs() const override { return {fused_.program, single_.program}; }
  [[nodiscard]] LaunchShape launch_shape() const override { return fused_.launch; }

  void prepare(State& state) override {
    if (state.spare.view().origin == nullptr) state.spare = Field(kernels_.device(), state.present.shape());
    Device& device = kernels_.device();
    for (Sweep* sweep : {&fused_, &single_}) {
      sweep->kernel = device.kernel(sweep->program, "run");
      if (!skips_tiles(*sweep)) continue;
      sweep->has_fluid = device.allocate(sweep->tiling.count());
      const CellArguments cells = arguments(*sweep, state, state.step);
      device.kernel(sweep->program, "tiles").run({device.shape_for(cells.cells.count()), bytes_of(cells)});
    }
  }

  bool queue(State& state, Int64 end, bool wanted) override {
    const Int64 first = state.step;
    if (state.guest != nullptr) {
      state.guest->march(end, [&](const Gate& gate) {
        queue_sweep(single_, state, bytes_of(gate, arguments(single_, state, first)));
      });
      return false;
    }
    const bool measures = wanted && single_.shape.steps == 1;
    while (state.step < end) {
      const Sweep& sweep = state.step + fused_.shape.steps + (measures ? 1 : 0) <= end ? fused_ : single_;
      // A sweep reads only the first part.
      CellArguments both = arguments(sweep, state, first);
      both.sweep.measures = measures && state.step + 1 == end;
      queue_sweep(sweep, state, bytes_of(both));
    }
    return measures;
  }

 private:
  struct Sweep {
    SweepShape shape;
    Tiling tiling;
    LaunchShape launch;
    Program program;
    Kernel kernel;
    Buffer has_fluid;
  };

  void queue_sweep(const Sweep& sweep, State& state, std::vector<std::byte> bytes) const {
    const int steps = std::max(sweep.shape.steps, 1);
    sweep.kernel.queue({sweep.launch, std::move(bytes), kernels_.numbers(state.step, steps)});
    std::swap(state.present, state.spare);
    state.step += steps;
  }

  [[nodiscard]] bool skips_tiles(const Sweep& sweep) const {
    return sweep.shape.steps > 0 && kernels_.model().has_solid_masks();
  }

  [[nodiscard]] CellArguments arguments(const Sweep& sweep, const State& state, Int64 first_step) const {
    CellArguments both = kernels_.arguments(state, first_step);
    both.sweep.tiling = sweep.tiling;
    both.sweep.has_fluid = sweep.has_fluid.data<UInt8>();
    return both;
  }

  [[nodiscard]] Sweep plan_sweep(const Target& target, LaunchRequest request, int steps) const {
    const Method& method = kernels_.method();
    Sweep sweep{shape_sweep(method, target, steps, request.threads)};
    const SweepShape& shape = sweep.shape;
    const bool is_tiled = shape.steps > 0;
    if (is_tiled) sweep.tiling = tile_box(method.grid, shape, target, kernels_.device().workers());
    const Int64 blocks = is_tiled ? sweep.tiling.count() : kernels_.device().shape_for(method.grid.cells()).blocks;
    sweep.launch = {request.blocks > 0 ? request.blocks : std::min(blocks, most_blocks), shape.threads,
                    shape.scratch_bytes};
    const char* header = !is_tiled                        ? "cell_by_cell.hpp"
                         : target.backend == Backend::cpu ? "sweep_cpu.hpp"
                                                          : "sweep_gpu.hpp";
    sweep.program = kernels_.program(fmt::format("sweep{}", shape.steps), header,
                                     {{"run", shape.type(method, target.backend), shape.threads}});
    if (method.has_guest) {
      sweep.program.headers.emplace_back("lattice/kernels/gate.hpp");
      sweep.program.entries.front().type = fmt::format("lattice::Gated<{}>", shape.type(method, target.backend));
    }
    if (skips_tiles(sweep)) {
      sweep.program.headers.emplace_back("lattice/kernels/cell_by_cell.hpp");
      sweep.program.entries.push_back({"tiles", "lattice::FindLiveTiles<Model>"});
    }
    return sweep;
  }

  const ModelKernels& kernels_;
  Sweep fused_;
  Sweep single_;
};

}  // namespace

std::unique_ptr<Marcher> make_dense_marcher(const ModelKernels& kernels, const Target& target, LaunchRequest request,
                                            std::optional<int> steps_per_sweep) {
  const int best = best_steps_per_sweep(kernels.method(), target);
  return std::make_unique<DenseMarcher>(
      kernels, target, request, steps_per_sweep.value_or(kernels.method().has_guest ? std::min(best, 1) : best));
}

}  // namespace sim::lattice
