#include "lattice/stepper.hpp"

#include <bit>
#include <cmath>

namespace sim::lattice {
namespace {

double total(const Array<UInt64, limb_count>& limbs) {
  double value = 0;
  for (int limb = limb_count - 1; limb >= 0; --limb)
    value += static_cast<double>(static_cast<Int64>(limbs[limb])) * limb_unit(limb);
  return value;
}

// A Tally, or several, in one slot.
struct Totals {
  UInt64 fault = 0;
  Tally::Slot slot{};

  Totals& operator+=(const Totals& more) {
    fault = std::max(fault, more.fault);
    slot.top_speed_squared = std::max(slot.top_speed_squared, more.slot.top_speed_squared);
    for (int limb = 0; limb < limb_count; ++limb) {
      slot.excess_mass[limb] += more.slot.excess_mass[limb];
      slot.twice_energy[limb] += more.slot.twice_energy[limb];
    }
    return *this;
  }
};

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
  const bool has_free_hand =
      !steps && request.blocks == 0 && request.threads == 0 && !model.method().has_guest && !parallel::is_split();
  if (model.method().is_sparse) {
    marcher_ = make_sparse_marcher(kernels_, request, static_cast<Int64>(geometry.own_passages().fluid_cells));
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
    const auto queue = [&] {
      if (!marcher_->queue(state, end, measures) && measures) queue_measure(state, first);
    };
    if (state.guest == nullptr) {
      queue();
    } else {
      try {
        parallel::together(queue);
      } catch (const Error&) {
        // A flow that diverges takes its guest with it, and is the cause to report.
        if (report = collect(state, first); report.fault) return report;
        throw;
      }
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
  refresh_halo(state);
}

std::vector<GaugeReading> Stepper::sum_momentum(const State& state, const std::vector<Gauging>& slabs) {
  std::vector<GaugeReading> readings = read(sum_momentum_, state, slabs);
  for (GaugeReading& reading : readings) reading = parallel::sum(reading);
  return readings;
}

Cell Stepper::find_fastest(const State& state) {
  const Grid& grid = kernels_.method().grid;
  const GaugeReading own = read(kernels_.device().kernel(gauges_, "fastest"), state, {{grid.every_cell()}}).front();
  return cell_in(parallel::max(own.total), grid);
}

GaugeReading Stepper::count_zigzags(const State& state, Int64 samples, double threshold) {
  const Gauging gauging{.cells = kernels_.method().grid.every_cell(), .samples = samples, .threshold = threshold};
  return parallel::sum(read(count_zigzags_, state, {gauging}).front());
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

  Totals own;
  for (const Tally::Slot& slot : tally.slots.items) own += {tally.fault, slot};
  const Totals all = parallel::sum(own);
  Report report{.excess_mass = total(all.slot.excess_mass),
                .kinetic_energy = total(all.slot.twice_energy) / 2,
                .top_speed = std::sqrt(std::bit_cast<double>(all.slot.top_speed_squared))};
  if (all.fault != 0) {
    const UInt64 key = ~all.fault;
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
    const FieldRange own = overlap(cells, kernels_.method().grid.own_cells());
    const GaugeArguments arguments{
        {kernels_.arguments(state, state.step).sweep, own}, reading++, axis, samples, threshold};
    gauge.queue({device.shape_for(std::min(samples > 0 ? samples : own.count(), most_counters)), bytes_of(arguments)});
  }
  device.download(bytes, readings_.data());
  return readings;
}

}  // namespace sim::lattice
