#pragma once

#include <fmt/core.h>

#include "particles/mirror.hpp"
#include "particles/stepper.hpp"

namespace sim::particles {

// A part with a kernel of its own, on the engine's device or another.
class Stepper::DetachedPart {
 public:
  DetachedPart(Stepper& stepper, int number, const Posting& posting)
      : part(number), where(posting), stepper_(stepper) {}

  const int part;
  const Posting& where;
  std::optional<Mirror> mirror;

  [[nodiscard]] LaunchShape shape() const { return stepper_.shape(*where.device, where.target, where.launch); }
  [[nodiscard]] bool is_elsewhere() const { return where.device != &stepper_.world_.state.device; }

  [[nodiscard]] Program program() const {
    Program program = stepper_.program(part_names.at(part), where.target, where.launch);
    program.entries.push_back(
        {"part", fmt::format("particles::Detached<Model, Team, {}>", part), gpu_threads(where.launch)});
    return program;
  }

  // Returns where the forces will be, on the engine's device.
  AnyReal* queue(StepArguments<AnyReal> arguments) {
    State& state = stepper_.world_.state;
    if (const std::size_t bytes = state.real_bytes() * state.padded * measured; load_.size() != bytes) {
      state.device.await();
      load_ = state.device.allocate(bytes);
      kernel_ = where.device->kernel(program(), "part");
      if (is_elsewhere()) mirror.emplace(state.device, *where.device);
    }
    arguments.detached[part] = load_.data<AnyReal>();
    if (mirror) carry_over(arguments);
    kernel_.queue({shape(), bytes_of(arguments), stepper_.model_.numbers(arguments.step)});
    if (mirror) mirror->bring_back("load", load_);
    return load_.data<AnyReal>();
  }

 private:
  void carry_over(StepArguments<AnyReal>& arguments) {
    const World& world = stepper_.world_;
    Interactions<AnyReal>& interactions = arguments.interactions;
    const Int64 each_time = ++calls_;
    const Int64 each_sort = world.neighbours.version() + world.terms.at(part).edits;
    mirror->carry("load", load_, 0, arguments.detached[part]);
    mirror->carry("status", world.state.status_on_device, each_time, arguments.store.status);
    mirror->carry("positions", world.state.positions, each_time, arguments.store.positions);
    mirror->carry("tables", stepper_.tables_, 0, interactions.tables);
    if (part == pair_part) {
      if (stepper_.physics_.pairs.temperature)
        mirror->carry("velocities", world.state.velocities, each_time, arguments.store.velocities);
      mirror->carry("columns", world.state.columns, each_sort, arguments.store.columns);
      mirror->carry("rows", world.neighbours.rows, each_sort, interactions.lists.rows);
      mirror->carry("entries", world.neighbours.entries, each_sort, interactions.lists.entries);
      return;
    }
    const TermStore& terms = world.terms.at(part);
    mirror->carry("rows", terms.links.rows, each_sort, interactions.terms[part].rows);
    mirror->carry("entries", terms.links.entries, each_sort, interactions.terms[part].entries);
    mirror->carry("kinds", terms.kinds, terms.edits, interactions.kinds[part]);
    mirror->carry("coefficients", terms.coefficients, terms.edits, interactions.coefficients[part]);
  }

  Stepper& stepper_;
  Buffer load_;
  Kernel kernel_;
  Int64 calls_ = 0;
};

}  // namespace sim::particles
