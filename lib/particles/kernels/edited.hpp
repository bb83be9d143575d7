#pragma once

#include "particles/kernels/candidates.hpp"
#include "particles/kernels/elements.hpp"

// Particles and terms as a user's kernel sees them.
namespace sim::particles {

template <class Real>
struct EditView {
  ParticleView<Real> particles;
  Bins bins;
  BinRange range;
  double leash;  // how far a particle may stray from its anchor before the lists are stale
};

template <class Real>
struct Neighbour : ParticleElement<Real> {
  Array<double, 3> gap;  // to it, by the shortest way
  double square;

  [[nodiscard]] double distance() const { return ::sqrt(square); }
};

// They are numbered by slot, so that threads side by side search the same bins.
template <class Real>
class EditedParticle : public ParticleElement<Real> {
  using Base = ParticleElement<Real>;
  using Word = typename Store<Real>::Word;

 public:
  using Arguments = EditView<Real>;
  using Memo = Candidates;

  EditedParticle(const Arguments& edit, const double* /*numbers*/, Int64 slot, Memo& candidates)
      : Base(edit.particles, static_cast<int>(slot)), edit_(edit), candidates_(candidates) {}

  template <class Visit>
  void for_each_neighbour(double reach, Visit visit) const {
    if (!(reach > 0)) return;
    candidates_.for_each_slot_near(this->store_, edit_.bins, edit_.range, this->slot_, reach / this->view_.scale,
                                   [&](int slot) {
                                     Neighbour<Real> other{Base(edit_.particles, slot), {}, 0};
                                     unroll<3>([&]<int A>() {
                                       other.gap[A] = other.distance_from(*this, A);
                                       other.square += other.gap[A] * other.gap[A];
                                     });
                                     if (other.square < reach * reach && slot != this->slot_) visit(other);
                                   });
  }

  // Fields lie in the order of the ids, in which the next particles' could be anywhere.
  [[nodiscard]] double& field(int number) const {
#ifndef __CUDACC_RTC__
    constexpr int lead = 8;
    if (!this->store_.is_split) prefetch(&this->store_.user.at(number, this->store_.id_at(this->slot_ + lead)));
#endif
    return Base::field(number);
  }

  void set_field(int number, double value) const { this->field(number) = value; }

  // The step has been closed, so these are the level velocities.
  void set_velocity(int axis, double value) const {
    this->store_.next_velocities[this->slot_].words[axis] = with_bits_of<Word>(static_cast<Real>(value));
  }

  void set_fate(Fate fate) const {
    Fate& own = this->store_.fates[this->id_];
    own = larger(own, fate);
    Events& events = this->store_.status->events;
    (fate == Fate::removed ? events.removals : events.divisions) = 1;
  }

  void set_own(int column, double value) const {
    this->store_.columns[Int64{column} * this->store_.padded + this->slot_] = static_cast<Real>(value);
  }

  void set_position(int axis, double value) {
    constexpr double lap = sizeof(Real) == 4 ? 0x1p32 : 0x1p64;
    const Store<Real>& store = this->store_;
    const double ticks = ::rint((value - store.geometry.origin[axis]) / this->tick(axis));
    double laps = ::floor(ticks / lap);
    // Just below a face, the rest can round up to a whole lap.
    if (ticks - laps * lap == lap) ++laps;
    Word next = static_cast<Word>(larger(ticks - laps * lap, 0.0));
    if (store.geometry.top[axis] != 0) next = smaller(next, static_cast<Word>(store.geometry.top[axis]));
    Word& word = store.positions[this->slot_].words[axis];
    const Word anchor = store.anchors[this->slot_].words[axis];
    store.images[this->id_][axis] += static_cast<int>(laps) + crossing(word, anchor) - crossing(next, anchor);
    word = next;
    has_moved_ = true;
  }

  void finish() const {
    if (!has_moved_) return;
    double square = 0;
    unroll<3>([&]<int A>() {
      const double strayed =
          Lanes<Real, 1>::whole(this->word(A) - this->store_.anchors[this->slot_].words[A]) * this->tick(A);
      square += strayed * strayed;
    });
    if (square >= edit_.leash * edit_.leash) this->store_.status->halt = 0;
  }

 private:
  const Arguments& edit_;
  Memo& candidates_;
  bool has_moved_ = false;
};

template <class Real>
class EditedTerm : public TermElement<Real> {
 public:
  using TermElement<Real>::TermElement;

  void set_coefficient(int column, double value) const {
    this->view_.coefficients[column * this->view_.count + this->id_] = static_cast<Real>(value);
  }
  void finish() const {}
};

}  // namespace sim::particles
