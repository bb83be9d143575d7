#include "lattice/stepper.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "lattice/kernels/cell_by_cell.hpp"

namespace sim::lattice {
namespace {

const std::string cell_header = "lattice/kernels/cell_by_cell.hpp";

FieldRange every_cell(const Grid& grid) { return FieldShape{.size = grid.size}.interior(); }

double total(const Tally& tally, Array<UInt64, limb_count> Tally::Slot::* sum) {
  double value = 0;
  for (int limb = limb_count - 1; limb >= 0; --limb) {
    UInt64 units = 0;
    for (const Tally::Slot& slot : tally.slots.items) units += (slot.*sum)[limb];
    value += static_cast<double>(static_cast<Int64>(units)) * limb_unit(limb);
  }
  return value;
}

}  // namespace

Stepper::Stepper(const Model& model, Device& device, const Target& target, LaunchRequest request,
                 std::optional<int> steps_per_sweep)
    : model_(model),
      device_(device),
      model_code_(model.declare("Model", emitter_)),
      fused_(plan_sweep(target, request, steps_per_sweep.value_or(best_steps_per_sweep(model.method(), target)))),
      single_(plan_sweep(target, request, std::min(fused_.shape.steps, 1))),
      measure_program_(make_program("measure", cell_header, "lattice::Measure<Model>", usual_threads)) {}

std::vector<Program> Stepper::programs() const { return {fused_.program, single_.program, measure_program_}; }

Program Stepper::start_program() const {
  Program program = make_program("start", cell_header, "lattice::Initialise<Model, Start>", usual_threads);
  formula::Emitter emitter = emitter_;
  program.headers.emplace_back("core/kernels/random.hpp");
  program.code += model_.declare_start("Start", emitter);
  return program;
}

void Stepper::initialise(State& state) const {
  formula::Emitter emitter = emitter_;
  std::ignore = model_.declare_start("Start", emitter);
  const CellArguments cells{arguments(state, 0), every_cell(model_.method().grid)};
  Launch launch{device_.shape_for(cells.cells.count()), bytes_of(cells), {}};
  emitter.append_numbers<double>(launch.numbers, 0);
  device_.kernel(start_program(), "run").run(std::move(launch));
}

Report Stepper::advance(State& state, Int64 steps, bool measured) {
  // A fault report has this many bits for its step, and one more.
  constexpr Int64 longest_run = Int64{1} << (63 - Tally::cell_bits);
  load_kernels();
  const Int64 last = state.step + steps;
  Report report;
  while (state.step < last && !report.fault) {
    const Int64 first = state.step;
    const Int64 end = std::min(last, first + longest_run);
    const bool measures = measured && end == last;
    while (state.step < end) {
      const bool can_fuse = state.step + fused_.shape.steps + (measures ? 1 : 0) <= end;
      queue_sweep(can_fuse ? fused_ : single_, state, first, measures && state.step + 1 == end);
    }
    if (measures && single_.shape.steps == 0) queue_measure(state, first);
    report = collect(state, first);
  }
  return report;
}

Report Stepper::measure(State& state) {
  load_kernels();
  queue_measure(state, state.step);
  return collect(state, state.step);
}

Stepper::Sweep Stepper::plan_sweep(const Target& target, LaunchRequest request, int steps) const {
  const Grid& grid = model_.method().grid;
  Sweep sweep{shape_sweep(model_.method(), target, steps, request.threads)};
  const SweepShape& shape = sweep.shape;
  const bool is_tiled = shape.steps > 0;
  if (is_tiled) sweep.tiling = tile_box(grid, shape, target, device_.workers());
  const Int64 blocks = is_tiled ? sweep.tiling.count() : device_.shape_for(grid.cells()).blocks;
  sweep.launch = {request.blocks > 0 ? request.blocks : std::min(blocks, most_blocks), shape.threads,
                  shape.scratch_bytes};
  const std::string header =
      !is_tiled ? cell_header
                : fmt::format("lattice/kernels/sweep_{}.hpp", target.backend == Backend::cpu ? "cpu" : "gpu");
  sweep.program = make_program(fmt::format("sweep{}", shape.steps), header, shape.type(model_.method(), target.backend),
                               shape.threads);
  return sweep;
}

Program Stepper::make_program(const std::string& name, const std::string& header, const std::string& type,
                              int threads) const {
  return {name, {header}, model_code_, {{"run", type, threads}}};
}

SweepArguments Stepper::arguments(const State& state, Int64 first_step) const {
  constexpr std::size_t cache_bytes = std::size_t{16} << 20;
  return {.source = state.present.view(),
          .destination = state.spare.view(),
          .words = state.geometry.words(),
          .extent = model_.method().grid.extent(),
          .tally = state.tally.data<Tally>(),
          .step = static_cast<int>(state.step - first_step),
          .bypass_cache = state.present.shape().bytes() > cache_bytes};
}

std::vector<std::byte> Stepper::numbers(Int64 step, int steps) const {
  std::vector<std::byte> bytes;
  for (Int64 at = step; at <= step + steps; ++at) {
    if (model_.method().is_double) {
      emitter_.append_numbers<double>(bytes, static_cast<double>(at));
    } else {
      emitter_.append_numbers<float>(bytes, static_cast<double>(at));
    }
  }
  return bytes;
}

void Stepper::load_kernels() {
  if (measure_) return;
  fused_.kernel = device_.kernel(fused_.program, "run");
  single_.kernel = device_.kernel(single_.program, "run");
  measure_ = device_.kernel(measure_program_, "run");
}

void Stepper::queue_sweep(const Sweep& sweep, State& state, Int64 first_step, bool measures) const {
  const int steps = std::max(sweep.shape.steps, 1);
  // A sweep reads only the first part.
  CellArguments both{arguments(state, first_step), every_cell(model_.method().grid)};
  both.sweep.tiling = sweep.tiling;
  both.sweep.measures = measures;
  sweep.kernel.queue({sweep.launch, bytes_of(both), numbers(state.step, steps)});
  std::swap(state.present, state.spare);
  state.step += steps;
}

void Stepper::queue_measure(const State& state, Int64 first_step) const {
  const CellArguments cells{arguments(state, first_step), every_cell(model_.method().grid)};
  measure_.value().queue({device_.shape_for(cells.cells.count()), bytes_of(cells), numbers(state.step, 0)});
}

Report Stepper::collect(State& state, Int64 first_step) const {
  Tally tally{};
  device_.download(std::as_writable_bytes(std::span(&tally, 1)), state.tally.data());
  device_.upload(state.tally.data(), bytes_of(Tally{}));

  Report report{.excess_mass = total(tally, &Tally::Slot::excess_mass),
                .kinetic_energy = total(tally, &Tally::Slot::twice_energy) / 2};
  for (const Tally::Slot& slot : tally.slots.items) {
    report.top_speed = std::max(report.top_speed, std::sqrt(std::bit_cast<double>(slot.top_speed_squared)));
  }
  if (tally.fault != 0) {
    const UInt64 key = ~tally.fault;
    const auto cell = static_cast<Int64>(key & ((UInt64{1} << Tally::cell_bits) - 1));
    report.fault = {first_step + static_cast<Int64>(key >> Tally::cell_bits),
                    numbered_cell(cell, model_.method().grid.size)};
  }
  return report;
}

}  // namespace sim::lattice
