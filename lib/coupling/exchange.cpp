#include "coupling/exchange.hpp"

#include <fmt/core.h>

#include <cmath>

#include "coupling/sides.hpp"

namespace sim::coupling {

Exchange::Exchange(const lattice::Host& fluid, const particles::Immersion& particles, int substeps)
    : fluid_(fluid), particles_(particles), substeps_(substeps) {
  const scenario::Stage& first = particles.physics(0).stage();
  const scenario::Box& box = method().grid.box;
  if (particles.state().box.origin != box.origin)
    first["box"].fail("has another origin than the particles' file; give box.origin");
  for (std::size_t stage = 0; stage < fluid.kernels.size(); ++stage)
    rules_.emplace_back(particles, stage, fluid.kernels[stage]->model());
  if (const std::vector<std::string> names = scalar_names(first); !names.empty())
    first_scalar_field_ = field_number(particles, names.front());
  // The halo has room for this, for a step of up to a cell, and for the widest footprint.
  constexpr double cells_strayed = lattice::guest_layers - 2.5;
  particles.fix_domains(method().grid.blocks, cells_strayed * method().grid.spacing);
}

std::size_t Exchange::impulse_bytes() const {
  return std::ranges::any_of(rules_, &Rules::pushes_fluid) ? held_cells() * 4 * method().real_bytes() : 0;
}

std::size_t Exchange::secretion_bytes() const {
  const std::size_t words = std::ranges::any_of(rules_, &Rules::secretes) ? method().scalar_offsets.size() + 1 : 0;
  return held_cells() * words * sizeof(UInt64);
}

double Exchange::memory() const {
  return static_cast<double>(impulse_bytes() + secretion_bytes() +
                             particles_.state().padded * sizeof(particles::Record<int>));
}

std::string Exchange::describe() const {
  const scenario::Setting coupling = particles_.physics(0).stage()["particles"]["coupling"];
  const bool is_none = rules_.front().method == Method::none;
  return (is_none ? "none; the particles and the fluid do not move each other" : coupling["method"].text()) +
         (substeps_ > 1 ? fmt::format(", with {} particle steps to each of the fluid's", substeps_) : "");
}

bool Exchange::sweeps_cells() const {
  // No particle here has a claim on what other ranks' leave.
  if (parallel::is_split()) return true;
  // Looking at a cell in order costs about a quarter of looking at one out of order.
  const double touches = particles_.state().count * std::pow(rules().points, method().grid.dimensions());
  return 4 * touches > static_cast<double>(method().grid.cells());
}

Program Exchange::program(std::size_t stage) const {
  const lattice::ModelKernels& kernels = *fluid_.kernels[stage];
  const Rules& rules = rules_[stage];
  const bool has_solids = kernels.model().has_solid_masks();
  Program program = kernels.program("coupling", "dynamics.hpp", {});
  program.headers.insert(program.headers.end(), {"coupling/kernels/momentum.hpp", "coupling/kernels/scalars.hpp"});
  program.code += rules.code();
  for (const auto& [task, is_needed] :
       std::initializer_list<std::pair<const char*, bool>>{{"FindTrapped", has_solids && stage == 0},
                                                           {"Transmit", rules.method == Method::immersed_boundary},
                                                           {"TakeImpulses", rules.pushes_fluid},
                                                           {"Follow", rules.carries()},
                                                           {"Respond", rules.method != Method::none || has_solids},
                                                           {"FindPeaks", rules.secretes},
                                                           {"Secrete", rules.secretes},
                                                           {"TakeSecretions", rules.secretes},
                                                           {"Sample", !method().scalar_offsets.empty()}}) {
    if (is_needed)
      program.entries.push_back({task, fmt::format("coupling::ForEachBead<coupling::{}<Model, Rules>>", task)});
  }
  for (const auto& [task, is_needed] :
       {std::pair{"SweepImpulses", rules.pushes_fluid}, {"SweepSecretions", rules.secretes}}) {
    if (is_needed)
      program.entries.push_back({task, fmt::format("coupling::ForEachCell<coupling::{}<Model, Rules>>", task)});
  }
  return program;
}

std::vector<Program> Exchange::programs() const {
  std::vector<Program> all;
  for (std::size_t stage = 0; stage < rules_.size(); ++stage) all.push_back(program(stage));
  return all;
}

void Exchange::start() {
  impulses_ = device().allocate(impulse_bytes());
  secretions_ = device().allocate(secretion_bytes());
  peaks_ = device().allocate(method().scalar_offsets.size() * sizeof(UInt64));
  trapped_ = device().allocate(sizeof(UInt64));
  escaped_ = device().allocate(sizeof(UInt64));
  begin_stage(0);
  // Lists that need more room may have called a halt at step 0 already.
  const lattice::Gate gate = gate_at(particles_.state(), -1);
  reject_trapped(gate);
  queue("Follow", gate);
  queue("Sample", gate);
}

void Exchange::begin_stage(std::size_t stage) {
  stage_ = stage;
  kernels_.clear();
  const Program all = program(stage);
  for (const Program::Entry& entry : all.entries) kernels_[entry.name] = device().kernel(all, entry.name);
}

void Exchange::before_step(const lattice::Gate& gate) {
  if (rules().method == Method::immersed_boundary) {
    particles_.queue_forces(gate.step);
    queue("Transmit", gate);
    hand_over("Impulses", impulses_, gate);
  }
  queue("Follow", gate);
}

void Exchange::after_step(const lattice::Gate& gate) {
  queue("Respond", gate);
  if (rules().method == Method::friction && rules().pushes_fluid) hand_over("Impulses", impulses_, gate);
  if ((gate.step + 1) % substeps_ != 0) return;
  if (rules().secretes) {
    queue("FindPeaks", gate);
    agree_on_peaks();
    queue("Secrete", gate);
    hand_over("Secretions", secretions_, gate);
  }
  queue("Sample", gate);
}

void Exchange::hand_over(const std::string& kind, const Buffer& deposits, const lattice::Gate& gate) {
  lattice::State& cells = *fluid_.state;
  const lattice::Grid& grid = method().grid;
  const auto words = static_cast<int>(deposits.size() / sizeof(UInt64) / held_cells());
  cells.halos.fold(lattice::CellArray::over(grid.extent().held_cells(), deposits.data(), words, sizeof(UInt64), 1),
                   grid.halo_layers);
  queue((sweeps_cells() ? "Sweep" : "Take") + kind, gate);
  cells.halos.refresh(lattice::CellArray::of(cells.present), grid.halo_layers);
}

void Exchange::agree_on_peaks() {
  if (!parallel::is_split()) return;
  std::vector<UInt64> peaks =
      particles::download_values<UInt64>(device(), peaks_.data(), method().scalar_offsets.size());
  parallel::max_each(peaks);
  device().upload(peaks_.data(), std::as_bytes(std::span(peaks)));
}

void Exchange::queue(const std::string& task, const lattice::Gate& gate) {
  const auto kernel = kernels_.find(task);
  if (kernel == kernels_.end()) return;
  const particles::State& beads = particles_.state();
  if (const std::size_t bytes = beads.padded * sizeof(particles::Record<int>); footprints_.size() < bytes) {
    device().await();
    footprints_ = device().allocate(bytes);
  }
  const lattice::State& cells = *fluid_.state;
  const lattice::Units& units = method().units;
  const scenario::Stage& stage = particles_.physics(stage_).stage();
  const auto view = particles_.view();
  const Array<double, 3>& tick = view.store.geometry.tick;
  const ExchangeArguments<particles::AnyReal> arguments{
      .particles = view,
      .fluid = {cells.present.view(), cells.geometry.words(), cells.geometry.masks(), method().grid.extent()},
      .gate = gate,
      .impulses = impulses_.data(),
      .footprints = sweeps_cells() ? nullptr : footprints_.data<particles::Record<int>>(),
      .secretions = secretions_.data(),
      .peaks = peaks_.data<UInt64>(),
      .trapped = trapped_.data<UInt64>(),
      .escaped = escaped_.data<UInt64>(),
      .cells_per_tick = {tick[0] / units.length, tick[1] / units.length, tick[2] / units.length},
      .dt = stage.dt(),
      .speed_unit = units.velocity(),
      .cell_mass = units.mass(method().grid.dimensions()),
      .leash = particles_.leash(),
      .seed = static_cast<UInt32>(stage.seed()),
      .first_scalar_field = first_scalar_field_};

  std::vector<std::byte> numbers = rules().numbers(std::max<Int64>(gate.step, 0));
  std::ranges::copy(fluid_.kernels[stage_]->numbers(cells.step, 0), std::back_inserter(numbers));
  numbers.resize(round_up(numbers.size(), sizeof(double)));
  const LaunchShape shape =
      particles::shape_for_items(device(), task.starts_with("Sweep") ? held_cells() : std::max(beads.count, 1));
  kernel->second.queue({shape, bytes_of(arguments), std::move(numbers)});
}

void Exchange::reject_escapes() const {
  if (!parallel::is_split()) return;
  const UInt64 found = particles::download_values<UInt64>(device(), escaped_.data(), 1).front();
  if (found == 0) return;
  throw RunError(
      fmt::format("by step {} particle {} has crossed more than a cell in one step, which is too fast for a lattice on "
                  "several ranks. "
                  "Use a smaller time.dt, or more particles.coupling.substeps.",
                  fluid_.state->step, found - 1));
}

void Exchange::reject_trapped(const lattice::Gate& gate) {
  queue("FindTrapped", gate);
  const UInt64 found = parallel::max(particles::download_values<UInt64>(device(), trapped_.data(), 1).front());
  if (found == 0) return;
  const particles::Point place = particles_.creation().configuration.position_of(static_cast<int>(found - 1));
  particles_.physics(0).stage()["particles"]["create"].fail(
      fmt::format("puts particle {} at ({:.6g}, {:.6g}, {:.6g}), inside a solid mask of the lattice. Move it, or keep "
                  "its group out with 'where'.",
                  found - 1, place[0], place[1], place[2]));
}

}  // namespace sim::coupling
