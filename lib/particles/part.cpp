#include "particles/part.hpp"

#include <fmt/core.h>

#include <cmath>

namespace sim::particles {

Part::Part(ParticleEngine& engine, int part, std::function<Device&(Backend)> open, int gpu)
    : engine_(engine), part_(part), open_(std::move(open)), gpu_(gpu) {
  const Deployment& deployment = engine.stepper().deployment();
  const std::optional<Posting>& posting = deployment.postings.at(part);
  backend_ = (posting ? posting->target : deployment.target).backend;
  if (posting) launch_ = posting->launch;
}

void Part::set_blocks(Int64 blocks) {
  check_launch(blocks, most_blocks);
  launch_.blocks = blocks;
}

void Part::set_threads(int threads) {
  check_launch(threads, most_threads);
  launch_.threads = threads;
}

void Part::set_coefficient(int id, std::string_view name, double value) {
  check_id(id);
  Physics& physics = engine_.physics_[engine_.stage_];
  if (!physics.bonded(part_).is_editable()) {
    physics.make_editable(part_);
    engine_.send_coefficients(part_);
    engine_.deploy(engine_.stage_, engine_.stepper().deployment());
  }
  const int column = physics.bonded(part_).column(terms().kinds[id], name);
  if (column < 0)
    throw InputError(fmt::format("'{}' is not a coefficient of term {} of the {}, or it varies in time", name, id,
                                 part_names.at(part_)));
  if (!std::isfinite(value)) throw InputError(fmt::format("'{}' must be finite", name));
  unsent_[id][column] = value;
  if (!on_device()) refresh(id);
}

void Part::refresh(std::span<const int> ids) {
  for (const int id : ids) check_id(id);
  for (const int id : ids) {
    const auto edits = unsent_.extract(id);
    if (!edits) continue;
    engine_.settle();
    for (const auto& [column, value] : edits.mapped())
      engine_.stepper().send_coefficient(part_, column * terms().kinds.size() + id, value);
  }
}

void Part::refresh() {
  while (!unsent_.empty()) refresh(unsent_.begin()->first);
}

void Part::move_to(Backend backend) {
  if (backend == backend_) return;
  Device& device = open_(backend);
  refresh();
  Deployment deployment = engine_.stepper().deployment();
  const LaunchRequest launch = backend == Backend::cuda ? launch_ : LaunchRequest{};
  deployment.postings.at(part_) = {&device, device.target(), launch};
  if (backend == deployment.target.backend && launch.blocks == 0 && launch.threads == 0)
    deployment.postings.at(part_).reset();
  engine_.deploy(engine_.stage_, deployment);
  backend_ = backend;
}

void Part::check_launch(Int64 value, Int64 most) const {
  if (on_device())
    throw InputError(
        fmt::format("the {} are on a GPU; call from_device() before changing their launch", part_names.at(part_)));
  if (value < 0 || value > most)
    throw InputError(fmt::format("a launch may have {} blocks of {} threads at most", most_blocks, most_threads));
}

void Part::check_id(int id) const {
  if (parallel::is_split()) throw InputError("among several ranks, only a kernel can edit terms");
  if (engine_.configuration().changes.terms.at(part_))
    throw InputError(
        fmt::format("these {} may change during the run, so only a kernel can edit them", part_names.at(part_)));
  if (id < 0 || id >= terms().count())
    throw InputError(fmt::format("there is no term {} among the {} {}", id, terms().count(), part_names.at(part_)));
}

}  // namespace sim::particles
