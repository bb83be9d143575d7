#include "lattice/stepper.hpp"

#include <bit>
#include <cmath>

namespace sim::lattice {
namespace {

double total(const Tally& tally, Array<UInt64, limb_count> Tally::Slot::* sum) {
  double value = 0;
  for (int limb = limb_count - 1; limb >= 0; --limb) {
    UInt64 units = 0;
    for (const Tally::Slot& slot : tally.slots.items) units += (slot.*sum)[limb];
    value += static_cast<double>(static_cast<Int64>(units)) * limb_unit(limb);
  }
  return value;
}

// From the low bits of a key.
Cell cell_in(UInt64 key, const Grid& grid) {
  return numbered_cell(static_cast<Int64>(key & ((UInt64{1} << Tally::cell_bits) - 1)), grid.size);
}

}  // namespace

Stepper::Stepper(const Model& model, Device& device, const Target& target, LaunchRequest request,
                 const scenario::Setting& steps_per_sweep, const Geometry& geometry)
    : kernels_(model, device),
      gauges_(kernels_.program("gauges", "gauges.hpp",
                               {{"measure", "lattice::Measure<Model>"},
                                {"density", "lattice::AddDensity<Model>"},
                                {"fastest", "lattice::FindFastest<Model>"},
                                {"momentum", "lattice::SumMomentum<Model>"},
                                {"zigzags", "lattice::CountZigzags<Model>"}})) {
  const std::optional<int> steps =
      steps_per_sweep.is("auto") ? std::nullopt : std::optional(std::stoi(steps_per_sweep.text()));
  if (model.method().is_sparse && steps)
    steps_per_sweep.fail("does not apply to the sparse layout, which has no sweeps");
  if (model.method().has_guest && steps > 1)
    steps_per_sweep.fail("cannot be more than 1 with particles, which act between steps; leave it out");
  const bool has_free_hand = target.backend == Backend::cuda && !steps && request.blocks == 0 && request.threads == 0 &&
                             !model.method().has_guest;
  if (model.method().is_sparse) {
    marcher_ = make_sparse_marcher(kernels_, request, static_cast<Int64>(geometry.passages().fluid_cells));
  } else {
    marcher_ =
        has_free_hand ? make_tuned_marcher(kernels_, target) : make_dense_marcher(kernels_, target, request, steps);
  }
}

std::vector<Program> Stepper::programs() const {
  std::vector<Program> all = marcher_->programs();
  all.push_back(gauges_);
  return all;
}

void Stepper::prepare(State& state) {
  marcher_->prepare(state);
  measure_ = kernels_.device().kernel(gauges_, "measure");
  add_density_ = kernels_.device().kernel(gauges_, "density");
  sum_momentum_ = kernels_.device().kernel(gauges_, "momentum");
  count_zigzags_ = kernels_.device().kernel(gauges_, "zigzags");
}

Report Stepper::advance(State& state, Int64 steps, bool measured) {
  // A fault report has this many bits for its step, and one more.
  constexpr Int64 longest_run = Int64{1} << (63 - Tally::cell_bits);
  const Int64 last = state.step + steps;
  Report report;
  while (state.step < last && !report.fault) {
    const Int64 first = state.step;
    const Int64 end = std::min(last, first + (marcher_->trial_steps() > 0 ? marcher_->trial_steps() : longest_run));
    const bool measures = measured && end == last;
    try {
      if (!marcher_->queue(state, end, measures) && measures) queue_measure(state, first);
    } catch (const RunError&) {
      // A flow that diverges takes its guest with it, and is the cause to report.
      if (report = collect(state, first); report.fault) return report;
      throw;
    }
    report = collect(state, first);
  }
  return report;
}

Report Stepper::measure(State& state) {
  queue_measure(state, state.step);
  return collect(state, state.step);
}

void Stepper::add_density(State& state, double amount) const {
  const CellArguments cells = kernels_.arguments(state, state.step);
  add_density_.queue({kernels_.device().shape_for(cells.cells.count()), bytes_of(cells), bytes_of(amount)});
}

std::vector<GaugeReading> Stepper::sum_momentum(const State& state, const std::vector<Gauging>& slabs) {
  return read(sum_momentum_, state, slabs);
}

Cell Stepper::find_fastest(const State& state) {
  const Grid& grid = kernels_.method().grid;
  return cell_in(read(kernels_.device().kernel(gauges_, "fastest"), state, {{grid.every_cell()}}).front().total, grid);
}

GaugeReading Stepper::count_zigzags(const State& state, Int64 samples, double threshold) {
  return read(count_zigzags_, state, {{.samples = samples, .threshold = threshold}}).front();
}

void Stepper::queue_measure(const State& state, Int64 first_step) const {
  // Each thread reports what it has gathered, so there must not be one for each cell.
  constexpr Int64 most_gatherers = 1 << 20;
  const CellArguments cells = kernels_.arguments(state, first_step);
  measure_.queue({kernels_.device().shape_for(std::min(cells.cells.count(), most_gatherers)), bytes_of(cells),
                  kernels_.numbers(state.step, 0)});
}

Report Stepper::collect(State& state, Int64 first_step) const {
  Tally tally{};
  kernels_.device().download(std::as_writable_bytes(std::span(&tally, 1)), state.tally.data());
  kernels_.device().upload(state.tally.data(), bytes_of(Tally{}));

  Report report{.excess_mass = total(tally, &Tally::Slot::excess_mass),
                .kinetic_energy = total(tally, &Tally::Slot::twice_energy) / 2};
  for (const Tally::Slot& slot : tally.slots.items) {
    report.top_speed = std::max(report.top_speed, std::sqrt(std::bit_cast<double>(slot.top_speed_squared)));
  }
  if (tally.fault != 0) {
    const UInt64 key = ~tally.fault;
    report.fault = {first_step + static_cast<Int64>(key >> Tally::cell_bits), cell_in(key, kernels_.method().grid)};
  }
  return report;
}

std::vector<GaugeReading> Stepper::read(const Kernel& gauge, const State& state, const std::vector<Gauging>& gaugings) {
  constexpr Int64 most_counters = 1 << 16;
  Device& device = kernels_.device();
  std::vector<GaugeReading> readings(gaugings.size());
  const auto bytes = std::as_writable_bytes(std::span(readings));
  if (readings_.size() < bytes.size()) readings_ = device.allocate(bytes.size());
  device.upload(readings_.data(), bytes);
  auto* reading = readings_.data<GaugeReading>();
  for (const auto& [cells, axis, samples, threshold] : gaugings) {
    const GaugeArguments arguments{
        {kernels_.arguments(state, state.step).sweep, cells}, reading++, axis, samples, threshold};
    gauge.queue({device.shape_for(std::min(std::max(cells.count(), samples), most_counters)), bytes_of(arguments)});
  }
  device.download(bytes, readings_.data());
  return readings;
}

}  // namespace sim::lattice
