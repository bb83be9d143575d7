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
}

std::size_t Exchange::impulse_bytes() const {
  return std::ranges::any_of(rules_, &Rules::pushes_fluid) ? method().grid.cells() * 4 * method().real_bytes() : 0;
}

std::size_t Exchange::secretion_bytes() const {
  const std::size_t words = std::ranges::any_of(rules_, &Rules::secretes) ? method().scalar_offsets.size() + 1 : 0;
  return method().grid.cells() * words * sizeof(UInt64);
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

bool Exchange::is_crowded() const {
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
  if (rules.pushes_fluid) program.entries.push_back({"SweepImpulses", "coupling::SweepImpulses<Model, Rules>"});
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
    queue(impulse_taker(), gate);
  }
  queue("Follow", gate);
}

void Exchange::after_step(const lattice::Gate& gate) {
  queue("Respond", gate);
  if (rules().method == Method::friction) queue(impulse_taker(), gate);
  if ((gate.step + 1) % substeps_ != 0) return;
  for (const char* task : {"FindPeaks", "Secrete", "TakeSecretions", "Sample"}) queue(task, gate);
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
      .footprints = is_crowded() ? nullptr : footprints_.data<particles::Record<int>>(),
      .secretions = secretions_.data(),
      .peaks = peaks_.data<UInt64>(),
      .trapped = trapped_.data<UInt64>(),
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
      particles::shape_for_items(device(), task == "SweepImpulses" ? method().grid.cells() : std::max(beads.count, 1));
  kernel->second.queue({shape, bytes_of(arguments), std::move(numbers)});
}

void Exchange::reject_trapped(const lattice::Gate& gate) {
  queue("FindTrapped", gate);
  UInt64 found = 0;
  device().download(std::as_writable_bytes(std::span(&found, 1)), trapped_.data());
  if (found == 0) return;
  const particles::Point& place = particles_.creation().configuration.positions[found - 1];
  particles_.physics(0).stage()["particles"]["create"].fail(
      fmt::format("puts particle {} at ({:.6g}, {:.6g}, {:.6g}), inside a solid mask of the lattice. Move it, or keep "
                  "its group out with 'where'.",
                  found - 1, place[0], place[1], place[2]));
}

}  // namespace sim::coupling
