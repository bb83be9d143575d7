#include "particles/engine.hpp"
#include "particles/fault.hpp"

// How the engine takes steps, and closes one for those who look at it.
namespace sim::particles {

void ParticleEngine::change_population() {
  if (has_inertia()) settle();
  is_measured_ = {};
  life_->respond(false);
}

void ParticleEngine::settle() {
  if (world_.state.step > settled_at_) {
    measure(pair_part);
    adopt_level_velocities();
  }
  is_measured_ = {};
}

void ParticleEngine::adopt_level_velocities() {
  std::swap(world_.state.velocities, world_.state.next_velocities);
  settled_at_ = world_.state.step;
  is_measured_ = {};
}

double ParticleEngine::advance(Int64 steps, bool /*observed*/) {
  double updates = 0;
  for (const Int64 end = world_.state.step + steps; world_.state.step < end;) updates += run_batch(end);
  world_.state.device.await();
  return updates;
}

Int64 ParticleEngine::queue_batch(Int64 end) {
  constexpr Int64 longest_batch = 500;
  State& state = world_.state;
  // A medium changes the velocities before each step.
  bool is_closed = std::exchange(is_measured_, {})[pair_part] && medium_ == nullptr;
  if (stepper().can_persist() && life_->is_idle() && medium_ == nullptr) {
    const Int64 steps = std::min(end - state.step, longest_batch);
    stepper().queue_persistent_steps(state.step, steps, state.step > settled_at_);
    if (steps % 2 != 0) state.flip();
    return steps;
  }
  const Int64 queued = stepper().can_batch() && life_->can_batch()
                           ? std::min({end - state.step, world_.neighbours.steps_left(), longest_batch})
                           : 1;
  for (Int64 step = state.step; step < state.step + queued; ++step) {
    life_->queue_before_step(step);
    if (medium_ != nullptr) medium_->before_step(step);
    stepper().queue_step(step, step > settled_at_, std::exchange(is_closed, false));
    state.flip();
    if (medium_ != nullptr) medium_->after_step(step);
    life_->queue_after_step(step, stepper());
  }
  return queued;
}

double ParticleEngine::run_batch(Int64 end) {
  State& state = world_.state;
  Int64 queued = 0;
  Int64 taken = 0;
  stepper().spread().tune(end - state.step, [&](Int64 most) {
    queued = queue_batch(state.step + most);
    state.fetch_status();
    taken = std::min(queued, state.status.halt - state.step) - (state.status.lost != 0 ? 1 : 0);
    return taken;
  });
  if ((queued - taken) % 2 != 0) state.flip();
  state.step += taken;
  if (state.status.lost != 0) report_loss(true);
  const double updates = static_cast<double>(taken) * state.total;
  if (state.status.halt == never || !world_.neighbours.grow_if_short()) life_->respond(taken > 0);
  return updates;
}

bool ParticleEngine::close_step() {
  State& state = world_.state;
  do {
    stepper().queue_closing(state.step, state.step > settled_at_);
    state.fetch_status();
  } while (world_.neighbours.grow_if_short());
  return state.status.lost == 0;
}

void ParticleEngine::measure(int part) {
  if (std::exchange(is_measured_.at(part), true)) return;
  if (part != pair_part) return stepper().queue_term_measures(part, world_.state.step);
  if (!close_step()) report_loss(false);
}

void ParticleEngine::report_loss(bool after_step) {
  State& state = world_.state;
  const std::vector<Int64> ids = state.download_ids();
  const auto row = static_cast<int>(std::ranges::find(ids, static_cast<UInt32>(state.status.lost) - 1) - ids.begin());
  const bool is_own = row < state.count;
  const std::optional<int> face = after_step && is_own ? face_crossed(world_, physics_[stage_], row) : std::nullopt;
  state.status.halt = never;
  state.send_status();
  close_step();
  for (const int part : term_parts) measure(part);
  world_.refresh(Ghosts::fields);
  const std::string own = is_own ? explain_loss(world_, physics_[stage_], row, face) : "";
  const std::vector<char> text = parallel::concatenate(std::vector(own.begin(), own.end()));
  throw RunError({text.begin(), text.end()});
}

}  // namespace sim::particles
