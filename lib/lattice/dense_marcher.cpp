#include <fmt/core.h>

#include "lattice/host.hpp"
#include "lattice/stepper.hpp"
#include "lattice/sweep_shape.hpp"

namespace sim::lattice {
namespace {

// Sweeps all of this rank's cells, several steps at a time where it can.
class DenseMarcher : public Marcher {
 public:
  DenseMarcher(const ModelKernels& kernels, const Target& target, LaunchRequest request, int steps_per_sweep,
               bool outgrows_cache)
      : kernels_(kernels),
        outgrows_cache_(outgrows_cache),
        reach_(kernels.method().has_guest ? kernels.method().grid.halo_layers : std::max(steps_per_sweep, 1)),
        core_(core_of(kernels.method().grid, reach_)),
        sweeps_(plan_sweeps(target, request, steps_per_sweep)) {}

  [[nodiscard]] std::vector<Program> programs() const override {
    return {sweeps_.front().program, sweeps_.back().program};
  }
  [[nodiscard]] LaunchShape launch_shape() const override { return sweeps_.front().launch; }
  [[nodiscard]] int reach() const override { return reach_; }

  void prepare(State& state) override {
    Device& device = kernels_.device();
    if (state.make_spare(device) && device.target().backend == Backend::cpu) touch_spare(state);
    for (Sweep& sweep : sweeps_) {
      sweep.kernel = device.kernel(sweep.program, "run");
      if (!skips_tiles(sweep)) continue;
      sweep.has_fluid = device.allocate(sweep.tiling.count());
      const CellArguments cells = arguments(sweep, state, state.step);
      device.kernel(sweep.program, "tiles").run({device.shape_for(cells.cells.count()), bytes_of(cells)});
    }
  }

  bool queue(State& state, Int64 end, bool wanted) override {
    const Int64 first = state.step;
    const Sweep& last = sweeps_.back();
    if (state.guest != nullptr) {
      state.guest->march(end, [&](const Gate& gate) { queue_sweep(last, state, arguments(last, state, first), gate); });
      return false;
    }
    const bool measures = wanted && last.shape.steps > 0;
    while (state.step < end) {
      const Sweep& sweep =
          state.step + sweeps_.front().shape.steps + (measures ? 1 : 0) <= end ? sweeps_.front() : last;
      // A sweep reads only the first part.
      CellArguments both = arguments(sweep, state, first);
      both.sweep.steps = static_cast<int>(std::min<Int64>(both.sweep.steps, end - state.step));
      both.sweep.measures = measures && state.step + both.sweep.steps == end;
      queue_sweep(sweep, state, both);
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
    bool starts_with_shell = false;
  };

  // Page faults would otherwise fall in the first sweep, and so in a trial.
  void touch_spare(const State& state) const {
    const FieldShape& shape = state.spare.shape();
    CellArguments rows = kernels_.arguments(state, state.step);
    rows.cells = shape.range(shape.first, {1, shape.size[1], shape.size[2]}, 0, shape.components);
    Device& device = kernels_.device();
    device.kernel(sweeps_.front().program, "touch").run({device.shape_for(rows.cells.count()), bytes_of(rows)});
  }

  // `gate` is one Gate or none.
  void queue_sweep(const Sweep& sweep, State& state, CellArguments both, const auto&... gate) const {
    const int steps = both.sweep.steps;
    if (sweep.shape.steps > 0 && kernels_.device().target().backend == Backend::cuda) start_at_first_plane(both.sweep);
    const auto queue_tiles = [&](Portion::Tiles tiles) {
      both.sweep.portion = {tiles, core_};
      sweep.kernel.queue({sweep.launch, bytes_of(gate..., both), kernels_.numbers(state.step, steps)});
    };
    queue_tiles(sweep.starts_with_shell ? Portion::Tiles::shell : Portion::Tiles::all);
    state.halos.refresh(state.spare, reach_, [&] {
      if (sweep.starts_with_shell) queue_tiles(Portion::Tiles::core);
    });
    std::swap(state.present, state.spare);
    state.step += steps;
  }

  // As TileThread wants the fields.
  void start_at_first_plane(SweepArguments& sweep) const {
    const int axis = kernels_.method().grid.dimensions() - 1;
    const auto move = [&](FieldView& field, std::size_t element_bytes) {
      field.origin = static_cast<std::byte*>(field.origin) +
                     sweep.extent.first_held[axis] * field.stride[axis] * static_cast<Int64>(element_bytes);
    };
    move(sweep.source, kernels_.method().real_bytes());
    move(sweep.destination, kernels_.method().real_bytes());
    move(sweep.words, sizeof(int));
  }

  [[nodiscard]] bool skips_tiles(const Sweep& sweep) const {
    return sweep.shape.steps > 0 && kernels_.model().has_solid_masks();
  }

  [[nodiscard]] CellArguments arguments(const Sweep& sweep, const State& state, Int64 first_step) const {
    CellArguments both = kernels_.arguments(state, first_step);
    both.sweep.tiling = sweep.tiling;
    both.sweep.steps = std::max(sweep.shape.steps, 1);
    both.sweep.has_fluid = sweep.has_fluid.data<UInt8>();
    return both;
  }

  // A GPU's kernel has its steps compiled in, so it needs another for single ones.
  [[nodiscard]] std::vector<Sweep> plan_sweeps(const Target& target, LaunchRequest request, int steps) const {
    std::vector<Sweep> sweeps;
    sweeps.push_back(plan_sweep(target, request, steps));
    if (target.backend == Backend::cuda && sweeps.front().shape.steps > 1)
      sweeps.push_back(plan_sweep(target, request, 1));
    return sweeps;
  }

  [[nodiscard]] Sweep plan_sweep(const Target& target, LaunchRequest request, int steps) const {
    const Method& method = kernels_.method();
    Sweep sweep{shape_sweep(method, target, steps, request.threads)};
    sweep.shape.outgrows_cache = outgrows_cache_;
    const SweepShape& shape = sweep.shape;
    const bool is_tiled = shape.steps > 0;
    if (is_tiled) sweep.tiling = tile_box(method, core_, shape, target, kernels_.device().workers());
    sweep.starts_with_shell = is_tiled && parallel::is_split() && count_tiles_in(core_, sweep.tiling) > 0;
    const Int64 blocks =
        is_tiled ? sweep.tiling.count() : kernels_.device().shape_for(method.grid.own_cells().count()).blocks;
    sweep.launch = {request.blocks > 0 ? request.blocks : std::min(blocks, most_blocks), shape.threads,
                    shape.scratch_bytes};
    const char* header = !is_tiled                        ? "cell_by_cell.hpp"
                         : target.backend == Backend::cpu ? "sweep_cpu.hpp"
                                                          : "sweep_gpu.hpp";
    sweep.program = kernels_.program(fmt::format("sweep{}", shape.steps), header,
                                     {{"run", shape.type(method, target.backend), shape.threads, shape.resident}});
    if (method.has_guest) {
      sweep.program.headers.emplace_back("lattice/kernels/gate.hpp");
      sweep.program.entries.front().type = fmt::format("lattice::Gated<{}>", shape.type(method, target.backend));
    }
    sweep.program.headers.emplace_back("lattice/kernels/cell_by_cell.hpp");
    if (skips_tiles(sweep)) sweep.program.entries.push_back({"tiles", "lattice::FindLiveTiles<Model>"});
    if (target.backend == Backend::cpu) sweep.program.entries.push_back({"touch", "lattice::TouchSpare<Model::Real>"});
    return sweep;
  }

  const ModelKernels& kernels_;
  bool outgrows_cache_;
  int reach_;
  Tile core_;
  std::vector<Sweep> sweeps_;
};

}  // namespace

std::unique_ptr<Marcher> make_dense_marcher(const ModelKernels& kernels, const Target& target, LaunchRequest request,
                                            std::optional<int> steps_per_sweep, bool outgrows_cache) {
  const int best = best_steps_per_sweep(kernels.method(), target);
  return std::make_unique<DenseMarcher>(kernels, target, request,
                                        steps_per_sweep.value_or(kernels.method().has_guest ? std::min(best, 1) : best),
                                        outgrows_cache);
}

}  // namespace sim::lattice
