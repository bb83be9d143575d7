#include "coupling/exchange.hpp"

#include <fmt/core.h>

#include "coupling/sides.hpp"

namespace sim::coupling {
namespace {

std::deque<Rules> read_rules(const lattice::Host& fluid, const particles::Immersion& particles, Backend backend) {
  std::deque<Rules> all;
  for (const lattice::ModelKernels* kernels : fluid.kernels)
    all.emplace_back(particles, all.size(), kernels->model(), backend);
  return all;
}

Depot::Kind impulses_of(const std::deque<Rules>& rules, const lattice::Method& method) {
  return {"Impulses", std::ranges::any_of(rules, &Rules::pushes_fluid) ? 3 : 0, method.real_bytes(),
          std::ranges::max_element(rules, {}, &Rules::points)->points};
}

Depot::Kind secretions_of(const std::deque<Rules>& rules, const lattice::Method& method) {
  const auto scalars = static_cast<int>(method.scalar_offsets.size());
  return {"Secretions", std::ranges::any_of(rules, &Rules::secretes) ? scalars : 0, sizeof(Int64), 2};
}

}  // namespace

Exchange::Exchange(const lattice::Host& fluid, const particles::Immersion& particles, int substeps, Backend backend)
    : fluid_(fluid),
      particles_(particles),
      substeps_(substeps),
      backend_(backend),
      rules_(read_rules(fluid, particles, backend)),
      impulses_(impulses_of(rules_, method()), method().grid, particles.state(), backend),
      secretions_(secretions_of(rules_, method()), method().grid, particles.state(), backend) {
  const scenario::Stage& first = particles.physics(0).stage();
  const scenario::Box& box = method().grid.box;
  if (particles.state().box.origin != box.origin)
    first["box"].fail("has another origin than the particles' file; give box.origin");
  if (const std::vector<std::string> names = scalar_names(first); !names.empty())
    first_scalar_field_ = field_number(particles, names.front());
  // The halo has room for this, for a step of up to a cell, and for the widest footprint.
  constexpr double cells_strayed = lattice::guest_layers - 2.5;
  particles.fix_domains(method().grid.blocks, cells_strayed * method().grid.spacing);
}

double Exchange::memory() const { return impulses_.memory() + secretions_.memory(); }

std::string Exchange::describe() const {
  const scenario::Setting coupling = particles_.physics(0).stage()["particles"]["coupling"];
  const bool is_none = rules_.front().method == Method::none;
  return (is_none ? "none; the particles and the fluid do not move each other" : coupling["method"].text()) +
         (substeps_ > 1 ? fmt::format(", with {} particle steps to each of the fluid's", substeps_) : "");
}

Program Exchange::program(std::size_t stage) const {
  const lattice::ModelKernels& kernels = *fluid_.kernels[stage];
  const Rules& rules = rules_[stage];
  const bool has_solids = kernels.model().has_solid_masks();
  Program program = kernels.program("coupling", "dynamics.hpp", {});
  program.headers.insert(program.headers.end(), {"coupling/kernels/momentum.hpp", "coupling/kernels/scalars.hpp",
                                                 backend_ == Backend::cuda ? "coupling/kernels/delivery_gpu.hpp"
                                                                           : "coupling/kernels/delivery_cpu.hpp"});
  program.code += rules.code();
  for (const auto& [task, is_needed] :
       std::initializer_list<std::pair<const char*, bool>>{{"FindTrapped", has_solids && stage == 0},
                                                           {"Transmit", rules.method == Method::immersed_boundary},
                                                           {"Follow", rules.carries()},
                                                           {"Respond", rules.method != Method::none || has_solids},
                                                           {"FindPeaks", rules.secretes},
                                                           {"Secrete", rules.secretes},
                                                           {"Sample", !method().scalar_offsets.empty()}}) {
    if (is_needed)
      program.entries.push_back({task, fmt::format("coupling::ForEachBead<coupling::{}<Model, Rules>>", task)});
  }
  if (rules.pushes_fluid) program.entries.append_range(impulses_.entries());
  if (rules.secretes) program.entries.append_range(secretions_.entries());
  return program;
}

std::vector<Program> Exchange::programs() const {
  std::vector<Program> all;
  for (std::size_t stage = 0; stage < rules_.size(); ++stage) all.push_back(program(stage));
  return all;
}

void Exchange::start() {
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
    hand_over(impulses_, gate);
  }
  queue("Follow", gate);
}

void Exchange::after_step(const lattice::Gate& gate, bool is_last) {
  queue("Respond", gate);
  if (rules().method == Method::friction && rules().pushes_fluid) hand_over(impulses_, gate);
  if ((gate.step + 1) % substeps_ != 0) return;
  if (rules().secretes) {
    queue("FindPeaks", gate);
    agree_on_peaks();
    queue("Secrete", gate);
    hand_over(secretions_, gate);
  }
  if (is_last || rules().steps_read_scalars) queue("Sample", gate);
}

void Exchange::hand_over(const Depot& depot, const lattice::Gate& gate) {
  lattice::State& cells = *fluid_.state;
  queue(depot.task_before(), gate, depot.shape());
  depot.fold(cells.halos);
  queue(depot.task_after(), gate, depot.shape());
  cells.halos.refresh(lattice::CellArray::of(cells.present), method().grid.halo_layers);
}

void Exchange::agree_on_peaks() {
  if (!parallel::is_split()) return;
  std::vector<UInt64> peaks =
      particles::download_values<UInt64>(device(), peaks_.data(), method().scalar_offsets.size());
  parallel::max_each(peaks);
  device().upload(peaks_.data(), std::as_bytes(std::span(peaks)));
}

void Exchange::queue(const std::string& task, const lattice::Gate& gate) {
  LaunchShape shape = particles::shape_for_items(device(), std::max(particles_.state().count, 1));
  shape.threads = round_up(shape.threads, marks_in_word);
  queue(task, gate, shape);
}

void Exchange::queue(const std::string& task, const lattice::Gate& gate, const LaunchShape& shape) {
  const auto kernel = kernels_.find(task);
  if (kernel == kernels_.end()) return;
  const lattice::State& cells = *fluid_.state;
  const lattice::Units& units = method().units;
  const scenario::Stage& stage = particles_.physics(stage_).stage();
  const auto view = particles_.view();
  const Array<double, 3>& tick = view.store.geometry.tick;
  const ExchangeArguments<particles::AnyReal> arguments{
      .particles = view,
      .fluid = {cells.present.view(), cells.geometry.words(), cells.geometry.masks(), method().grid.extent()},
      .gate = gate,
      .impulses = impulses_.view(),
      .secretions = secretions_.view(),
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
  numbers.append_range(fluid_.kernels[stage_]->numbers(cells.step, 0));
  numbers.resize(round_up(numbers.size(), sizeof(double)));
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
