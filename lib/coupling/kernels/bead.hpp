#pragma once

#include "coupling/kernels/arguments.hpp"
#include "coupling/kernels/footprint.hpp"

namespace sim::coupling {

// A particle between steps, when its velocity is that of the drift just taken.
template <class Real>
class Bead : public particles::ParticleElement<Real> {
 public:
  using Word = typename particles::Store<Real>::Word;
  using Ticks = particles::Record<Word>;

  Bead(const ExchangeArguments<Real>& arguments, int slot)
      : particles::ParticleElement<Real>(arguments.particles, slot), arguments_(arguments) {}

  [[nodiscard]] int slot() const { return this->slot_; }
  [[nodiscard]] Ticks ticks() const { return this->store_.positions[this->slot_]; }
  [[nodiscard]] Ticks ticks_before_step() const { return this->store_.next_positions[this->slot_]; }

  [[nodiscard]] Place place_at(const Ticks& at) const {
    Place place;
    unroll<3>([&]<int A>() { place[A] = static_cast<double>(at.words[A]) * arguments_.cells_per_tick[A]; });
    return place;
  }
  [[nodiscard]] Place place() const { return place_at(ticks()); }

  [[nodiscard]] double velocity(int axis) const {
    return particles::with_bits_of<Real>(this->store_.velocities[this->slot_].words[axis]);
  }
  void set_velocity(int axis, double value) const {
    this->store_.velocities[this->slot_].words[axis] = particles::with_bits_of<Word>(static_cast<Real>(value));
  }

  // It stops at a face that is not periodic.
  [[nodiscard]] Word shifted(int axis, double distance) const {
    using Signed = typename particles::WordsOf<Real>::Signed;
    constexpr double farthest = sizeof(Real) == 4 ? 0x1p28 : 0x1p60;
    const particles::Geometry& geometry = this->store_.geometry;
    const double way = larger(-farthest, smaller(farthest, ::rint(distance / geometry.tick[axis])));
    const Word moved = this->word(axis) + static_cast<Word>(static_cast<Signed>(way));
    if (geometry.top[axis] == 0) return moved;
    return static_cast<Word>(
        smaller(larger<Signed>(static_cast<Signed>(moved), 0), static_cast<Signed>(geometry.top[axis])));
  }

  void move_to(const Ticks& at) const {
    const particles::Store<Real>& store = this->store_;
    const Ticks anchor = store.anchors[this->slot_];
    store.positions[this->slot_] = at;
    double strayed = 0;
    unroll<3>([&]<int A>() {
      const double gap = particles::Lanes<Real, 1>::whole(at.words[A] - anchor.words[A]) * store.geometry.tick[A];
      strayed += gap * gap;
    });
    if (strayed >= arguments_.leash * arguments_.leash) store.status->halt = arguments_.gate.step + 1;
  }

 private:
  const ExchangeArguments<Real>& arguments_;
};

// What one thread knows while it works for one particle.
template <class Model, class Rules>
struct Meeting : Exchanging<Model, Rules> {
  using Base = Exchanging<Model, Rules>;
  using Vector = Array<double, Base::D>;
  static constexpr int points = Rules::points;

  const typename Base::Arguments& arguments;
  const typename Base::Numbers& numbers;
  Bead<typename Rules::Real> bead;

  // Comes some particles before `act`.
  void look_ahead() const {}

 protected:
  // A core cannot foresee which lines of the state a particle wants, and would wait for each in turn.
  template <int Points, int FirstComponent, int EndComponent>
  void fetch() const {
#ifndef __CUDACC_RTC__
    using Stored = lattice::StoredState<Model, lattice::OneCell>;
    const Cell first = Footprint<Model, Rules, Points, double>::first_cell(bead.place());
    for (int z = 0; z < (Base::D == 3 ? Points : 1); ++z) {
      for (int y = 0; y < Points; ++y) {
        const Cell cell = lattice::shifted(first, {Points / 2, y, z});
        unroll<EndComponent, FirstComponent>([&]<int K>() {
          prefetch(lattice::address_in<typename Base::Real, Stored::step>(arguments.fluid.state, cell, K));
        });
      }
    }
#endif
  }
};

// Runs `Task::act(block)` for each particle.
template <class Task>
struct ForEachBead {
  using Arguments = typename Task::Arguments;
  using Numbers = typename Task::Numbers;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    constexpr int lead = 6;
    if (!arguments.gate.is_open()) return;
    block.for_each_run(arguments.particles.store.count, [&](Int64 first, Int64 end) {
      const auto task_for = [&](int slot) { return Task{{{{}, arguments, numbers, {arguments, slot}}}}; };
      for (auto slot = static_cast<int>(first); slot < end; ++slot) {
        if (!Block::interleaves && slot + lead < end) task_for(slot + lead).look_ahead();
        const Task task = task_for(slot);
        if (!Task::is_split || holds<Task::points>(arguments.fluid.extent, task.bead.place())) {
          task.act(block);
        } else {
          block.atomic_max(arguments.escaped, static_cast<UInt64>(task.bead.id()) + 1);
        }
      }
    });
  }
};

}  // namespace sim::coupling
