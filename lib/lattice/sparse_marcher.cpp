#include <fmt/core.h>

#include "lattice/kernels/sparse.hpp"
#include "lattice/stepper.hpp"

namespace sim::lattice {
namespace {

// Steps a list of the cells that are not solid, so that solids cost no time.
class SparseMarcher : public Marcher {
 public:
  SparseMarcher(const ModelKernels& kernels, LaunchRequest request, Int64 fluid_cells)
      : kernels_(kernels), shape_(kernels.device().shape_for(fluid_cells)) {
    if (request.blocks > 0) shape_.blocks = request.blocks;
    if (request.threads > 0) shape_.threads = request.threads;
    const int threads = request.threads > 0 ? request.threads : usual_threads;
    const auto step = [](bool is_first, bool is_last) {
      return fmt::format("lattice::SparseStep<Model, {}, {}, {}>", is_first, is_last, parallel::is_split());
    };
    program_ = kernels.program("sparse", "sparse.hpp",
                               {{"number", "lattice::NumberItems"},
                                {"sources", "lattice::FindSources<Model>"},
                                {"look_up", "lattice::LookUpItems"},
                                {"pack", "lattice::CopyItems<Model, true>"},
                                {"unpack", "lattice::CopyItems<Model, false>"},
                                {"first", step(true, false), threads},
                                {"middle", step(false, false), threads},
                                {"last", step(false, true), threads}});
  }

  [[nodiscard]] std::vector<Program> programs() const override { return {program_}; }
  [[nodiscard]] LaunchShape launch_shape() const override { return shape_; }

  void prepare(State& state) override {
    Device& device = kernels_.device();
    const Method& method = kernels_.method();
    const Grid& grid = method.grid;
    SparseLists& lists = state.sparse;
    for (Buffer* earlier : {&lists.sources, &lists.sent, &lists.sending}) *earlier = {};
    // Faces that send something do so from the ghosts beyond them.
    Cell margin{};
    for (int axis = 0; axis < grid.dimensions(); ++axis)
      margin[axis] = grid.is_cut(axis) || !grid.box.periodic.at(axis) ? 1 : 0;
    lists.cells = state.geometry.list(kernels_.model(), grown(grid.own_cells(), margin), Wanted::sending);
    const auto stride = static_cast<std::size_t>(arguments(state, 0).stride);
    lists.words = device.allocate(stride * sizeof(int));
    lists.sources = device.allocate(stride * (method.directions - 1) * sizeof(int));
    {
      const Field index(device, grid.shape(sizeof(int), grid.ghosts(1)));
      SparseArguments finding = arguments(state, 0);
      finding.index = index.view();
      for (const char* kernel : {"number", "sources"})
        device.kernel(program_, kernel).run({device.shape_for(finding.items), bytes_of(finding)});
      if (parallel::is_split()) lists.halo.emplace(device, program_, kernels_.model(), state.geometry, finding);
    }
    for (Buffer* populations : {&lists.sent, &lists.sending})
      *populations = device.allocate(stride * method.channels() * method.real_bytes());
    first_ = device.kernel(program_, "first");
    middle_ = device.kernel(program_, "middle");
    last_ = device.kernel(program_, "last");
  }

  bool queue(State& state, Int64 end, bool /*wanted*/) override {
    const Int64 first = state.step;
    std::optional<SparseHalo>& halo = state.sparse.halo;
    const auto launch = [&](const SparseArguments& step) {
      return Launch{shape_, bytes_of(step), kernels_.numbers(state.step, 0)};
    };
    for (; state.step < end; ++state.step) {
      const Kernel& kernel = state.step == first ? first_ : middle_;
      const SparseArguments step = arguments(state, first);
      if (halo) {
        kernel.queue(launch(halo->only_sent(step)));
        halo->send(step);
      }
      kernel.queue(launch(step));
      if (halo) halo->receive(step);
      std::swap(state.sparse.sent, state.sparse.sending);
    }
    last_.queue(launch(arguments(state, first)));
    state.halos.refresh(CellArray::of(state.present), reach());
    return false;
  }

 private:
  [[nodiscard]] SparseArguments arguments(const State& state, Int64 first_step) const {
    constexpr Int64 alignment = 64;
    const SparseLists& lists = state.sparse;
    return {.sweep = kernels_.arguments(state, first_step).sweep,
            .cells = lists.cells.cells.data<Cell>(),
            .items = lists.cells.count + 1,
            .stride = round_up(lists.cells.count + 1, alignment),
            .words = lists.words.data<int>(),
            .sources = lists.sources.data<int>(),
            .sent = lists.sent.data(),
            .sending = lists.sending.data(),
            .own = kernels_.method().grid.own_cells()};
  }

  const ModelKernels& kernels_;
  LaunchShape shape_;
  Program program_;
  Kernel first_;
  Kernel middle_;
  Kernel last_;
};

}  // namespace

std::unique_ptr<Marcher> make_sparse_marcher(const ModelKernels& kernels, LaunchRequest request, Int64 fluid_cells) {
  return std::make_unique<SparseMarcher>(kernels, request, fluid_cells);
}

double sparse_bytes_per_cell(const Method& method) {
  return static_cast<double>(2 * method.channels() * method.real_bytes() + method.directions * sizeof(int) +
                             sizeof(Cell));
}

}  // namespace sim::lattice
