#pragma once

#include "particles/kernels/search.hpp"

// Particles, terms and chains as observables and snapshots see them, once the step has been closed.
namespace sim::particles {

template <class Real>
struct ParticleView {
  Store<Real> store;
  const Record<typename Store<Real>::Word>* energies;
  const int* chain_of_id;
  Array<double, 3>* origins;  // by id: where each was when the stage began, in ticks
  double scale;
};

template <class Real>
class ParticleElement {
 public:
  using Arguments = ParticleView<Real>;

  ParticleElement(const Arguments& view, const double* /*numbers*/, Int64 id)
      : view_(view),
        store_(view.store),
        id_(id),
        slot_(store_.is_split ? static_cast<int>(id) : store_.slot_of_id[id]) {}
  ParticleElement(const Arguments& view, int slot)
      : view_(view), store_(view.store), id_(store_.is_split ? slot : store_.id_at(slot)), slot_(slot) {}

  // Into the arrays by id.
  [[nodiscard]] int index() const { return static_cast<int>(id_); }
  // Its place in the order of birth, among the particles of all ranks.
  [[nodiscard]] int number() const { return store_.is_split ? store_.id_at(slot_) : index(); }
  [[nodiscard]] Int64 identity() const { return store_.labels != nullptr ? store_.labels[id_] : number(); }
  [[nodiscard]] double id() const { return static_cast<double>(identity()); }
  [[nodiscard]] double& field(int number) const { return store_.user.at(number, id_); }
  [[nodiscard]] double type() const { return static_cast<double>(store_.positions[slot_].words[3]); }
  [[nodiscard]] double chain() const { return view_.chain_of_id != nullptr ? view_.chain_of_id[id_] : -1; }
  [[nodiscard]] double own(int column) const { return store_.column(column)[slot_]; }
  [[nodiscard]] double velocity(int axis) const {
    return with_bits_of<Real>(store_.next_velocities[slot_].words[axis]);
  }
  [[nodiscard]] double force(int axis) const { return with_bits_of<Real>(store_.next_positions[slot_].words[axis]); }
  [[nodiscard]] double virial() const { return force(3); }
  [[nodiscard]] double energy(int part) const { return with_bits_of<Real>(view_.energies[slot_].words[part]); }

  [[nodiscard]] double image(int axis) const {
    return store_.images[id_][axis] + crossing(word(axis), store_.anchors[slot_].words[axis]);
  }

  [[nodiscard]] double position(int axis) const { return place(axis, static_cast<double>(word(axis))); }
  [[nodiscard]] double unwrapped(int axis) const { return place(axis, unwrapped_ticks(axis)); }
  [[nodiscard]] double travelled(int axis) const {
    return (unwrapped_ticks(axis) - view_.origins[id_][axis]) * tick(axis);
  }

  [[nodiscard]] double unwrapped_ticks(int axis) const {
    return static_cast<double>(word(axis)) + image(axis) * (sizeof(Real) == 4 ? 0x1p32 : 0x1p64);
  }

  // By the shortest way through the box.
  [[nodiscard]] double distance_from(const ParticleElement& other, int axis) const {
    return Lanes<Real, 1>::whole(word(axis) - other.word(axis)) * tick(axis);
  }

 protected:
  [[nodiscard]] auto word(int axis) const { return store_.positions[slot_].words[axis]; }
  [[nodiscard]] double tick(int axis) const { return store_.geometry.tick[axis] * view_.scale; }
  [[nodiscard]] double place(int axis, double ticks) const { return store_.geometry.origin[axis] + ticks * tick(axis); }

  const Arguments& view_;
  const Store<Real>& store_;
  Int64 id_;
  int slot_;
};

template <class Real>
struct MarkOrigins {
  using Arguments = ParticleView<Real>;
  static int items(const Arguments& view) { return view.store.count; }

  template <class Block>
  static void run(const Block& /*block*/, const Arguments& view, int id) {
    for (int axis = 0; axis < 3; ++axis)
      view.origins[id][axis] = ParticleElement<Real>(view, nullptr, id).unwrapped_ticks(axis);
  }
};

template <class Real>
struct TermView {
  const Array<Real, 2>* measures;
  const int* kinds;
  Real* coefficients;
  Int64 count;
  const Int64* labels;  // null unless the terms can change
};

template <class Real>
class TermElement {
 public:
  using Arguments = TermView<Real>;

  TermElement(const Arguments& view, const double* /*numbers*/, Int64 id) : view_(view), id_(id) {}

  [[nodiscard]] Int64 identity() const { return view_.labels != nullptr ? view_.labels[id_] : id_; }
  [[nodiscard]] double id() const { return static_cast<double>(identity()); }
  [[nodiscard]] double kind() const { return view_.kinds[id_]; }
  [[nodiscard]] double coordinate() const { return view_.measures[id_][0]; }
  [[nodiscard]] double energy() const { return view_.measures[id_][1]; }
  [[nodiscard]] double coefficient(int number) const { return view_.coefficients[number * view_.count + id_]; }

 protected:
  const Arguments& view_;
  Int64 id_;
};

template <class Real>
struct ChainView {
  ParticleView<Real> particles;
  const int* starts;
  const int* members;
  Int64 mass_column;  // negative if all weigh the same
  Int64 first;        // the chains are those of the numbers first, first + stride...
  Int64 stride;
  const char* is_mesh;  // by chain; null if none is
};

// Follows the members in the order of their ids, so it needs no image counts from whoever made the chain. A mesh's
// vertices come in no such order, but their counts are right.
template <class Real>
class ChainElement {
 public:
  using Arguments = ChainView<Real>;

  ChainElement(const Arguments& view, const double* numbers, Int64 id) : id_(view.first + id * view.stride) {
    const bool is_mesh = view.is_mesh != nullptr && view.is_mesh[id_] != 0;
    for (int i = view.starts[id]; i < view.starts[id + 1]; ++i) {
      const ParticleElement<Real> member(view.particles, numbers, view.members[i]);
      const ParticleElement<Real> previous(view.particles, numbers, view.members[larger(i - 1, view.starts[id])]);
      const double mass = view.mass_column < 0 ? 1 : member.own(static_cast<int>(view.mass_column));
      mass_ += mass;
      for (int axis = 0; axis < 3; ++axis) {
        end_[axis] +=
            is_mesh ? member.unwrapped(axis) - previous.unwrapped(axis) : member.distance_from(previous, axis);
        moment_[axis] += mass * end_[axis];
        second_moment_ += mass * end_[axis] * end_[axis];
      }
    }
  }

  [[nodiscard]] double id() const { return static_cast<double>(id_); }
  [[nodiscard]] double weight() const { return mass_; }
  [[nodiscard]] double end_to_end() const { return ::sqrt(square(end_)); }

  [[nodiscard]] double gyration_radius() const {
    return ::sqrt(larger(second_moment_ / mass_ - square(moment_) / (mass_ * mass_), 0.0));
  }

 private:
  static double square(const Array<double, 3>& v) { return v[0] * v[0] + v[1] * v[1] + v[2] * v[2]; }

  Int64 id_;
  double mass_ = 0;
  Array<double, 3> end_{};
  Array<double, 3> moment_{};
  double second_moment_ = 0;
};

// Threads count into different copies of a histogram, so that they seldom wait for each other.
constexpr int histogram_copies = 256;

template <class Real>
struct CountPairsArguments {
  Store<Real> store;
  Bins bins;
  BinRange range;
  Array<int, 2> types;
  double scale;
  double shell_width;
  UInt64* shells;
  int shell_count;
};

template <class Real>
struct CountPairs {
  using Arguments = CountPairsArguments<Real>;
  static int items(const Arguments& arguments) { return arguments.store.count; }

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, int slot) {
    const Store<Real>& store = arguments.store;
    const auto own = store.positions[slot];
    if (static_cast<int>(own.words[3]) != arguments.types[0]) return;
    UInt64* shells = arguments.shells + block.worker() % histogram_copies * arguments.shell_count;
    const double unit = arguments.scale / arguments.shell_width;
    const double limit = static_cast<double>(arguments.shell_count) * arguments.shell_count;
    for_each_slot_near(store, arguments.bins, arguments.range, slot, arguments.shell_count / unit, [&](int other) {
      const auto there = store.positions[other];
      double square = 0;
      unroll<3>([&]<int A>() {
        const double gap = Lanes<Real, 1>::whole(there.words[A] - own.words[A]) * (store.geometry.tick[A] * unit);
        square += gap * gap;
      });
      if (square >= limit || other == slot || static_cast<int>(there.words[3]) != arguments.types[1]) return;
      block.atomic_add(shells + smaller(static_cast<int>(::sqrt(square)), arguments.shell_count - 1), UInt64{1});
    });
  }
};

}  // namespace sim::particles
