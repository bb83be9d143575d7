#pragma once

#include "lattice/kernels/dynamics.hpp"

// How a point and the cells around it see each other. Everything here is in lattice units.
namespace sim::coupling {

// In cells from the box's corner.
using Place = Array<double, 3>;

// The weight of a cell whose centre is `r` away along one axis: linear, or that of Roma, Peskin and Berger (1999), or
// Peskin's (2002).
template <int Points, class Real>
inline Real cell_weight(Real r) {
  if constexpr (Points == 2) {
    return 1 - r;
  } else if constexpr (Points == 3) {
    return 2 * r <= 1 ? (1 + square_root(1 - 3 * r * r)) / 3 : (5 - 3 * r - square_root(1 - 3 * (1 - r) * (1 - r))) / 6;
  } else {
    return r <= 1 ? (3 - 2 * r + square_root(1 + 4 * r * (1 - r))) / 8
                  : (5 - 2 * r - square_root(1 + 4 * (r - 1) * (2 - r))) / 8;
  }
}

template <int Points>
inline int first_touched(double place) {
  return static_cast<int>(::floor(place - (Points - 1) / 2.0));
}

// The cells that a point touches, `Points` of them along each axis.
template <int D, int Points, class Real>
struct Footprint {
  static constexpr int cells = Points * Points * (D == 3 ? Points : 1);

  Cell first{};
  Array<Array<Real, Points>, D> weights;

  explicit Footprint(const Place& place) {
    unroll<D>([&]<int A>() {
      first[A] = first_touched<Points>(place[A]);
      const auto past_first = static_cast<Real>(place[A] - (first[A] + 0.5));
      unroll<Points>([&]<int I>() { weights[A][I] = cell_weight<Points>(larger(past_first - I, I - past_first)); });
    });
  }

  // Calls visit(cell, steps from the first).
  template <class Visit>
  static void for_each_cell(const Cell& first, Visit visit) {
#pragma unroll 1
    for (int outer = 0; outer < (Points == 2 ? 1 : cells / Points); ++outer) {
#pragma unroll
      for (int inner = 0; inner < (Points == 2 ? cells : Points); ++inner) {
        const int number = outer * Points + inner;
        const Cell steps{number % Points, number / Points % Points, number / (Points * Points)};
        visit(lattice::shifted(first, steps), steps);
      }
    }
  }

  // Calls visit(cell, weight).
  template <class Visit>
  void for_each(Visit visit) const {
    for_each_cell(first, [&](const Cell& cell, const Cell& steps) {
      Real weight = weights[0][steps[0]];
      unroll<D, 1>([&]<int A>() { weight *= weights[A][steps[A]]; });
      visit(cell, weight);
    });
  }
};

struct FluidView {
  FieldView state;
  FieldView words;
  FieldView masks;
  lattice::Extent extent;

  [[nodiscard]] Cell held_cell(Int64 number) const {
    return lattice::shifted(lattice::numbered_cell(number, extent.held), extent.first_held);
  }

  // Whether this rank holds all the cells that a point touches.
  template <int Points>
  [[nodiscard]] bool holds(const Place& place) const {
    bool is_held = true;
    unroll<3>([&]<int A>() {
      const bool is_periodic = extent.periodic[A] != 0;
      if (extent.is_cut[A] == 0 || (is_periodic && extent.held[A] >= extent.size[A])) return;
      const int first = first_touched<Points>(place[A]);
      const int offset = (is_periodic ? extent.nearest_image(first, A) : first) - extent.first_held[A];
      is_held &= offset >= 0 && offset + Points <= extent.held[A];
    });
    return is_held;
  }
};

// One cell of a footprint. Beyond a face of the box it is the mirror image of a cell inside.
template <class Model>
class Contact {
  using Real = typename Model::Real;
  using S = typename Model::Stencil;
  using Cells = lattice::Dynamics<Model, Real>;
  using C = lattice::Channels<Model>;
  static constexpr int D = Cells::D;

 public:
  using Vector = Array<Real, D>;

  Contact(const FluidView& fluid, const Cell& cell)
      : fluid_(fluid), outside_(cell), cell_(cell), faces_(fluid.extent.faces_crossed(cell)) {
    unroll<D>([&]<int A>() {
      const int size = fluid.extent.size[A];
      const int mirrored = cell[A] < 0 ? -1 - cell[A] : 2 * size - 1 - cell[A];
      cell_[A] = fluid.extent.nearest_image((faces_ >> 2 * A & 3) != 0 ? mirrored : cell[A], A);
    });
    if constexpr (Model::has_solid_masks || Model::fluids > 1)
      word_ = FieldAccessor<const int>(fluid.words, cell_).get();
  }

  [[nodiscard]] bool is_fluid() const { return !Cells::is_solid(word_); }
  // Among the cells that this rank holds.
  [[nodiscard]] Int64 number() const { return lattice::number_within(fluid_.extent.held_cells(), cell_); }

  // How the velocity here follows that of the cell inside, and so what share of a push reaches that cell.
  [[nodiscard]] Real share(int axis) const {
    constexpr int slip_faces = Model::mirror_faces & ~Model::outlet_faces;
    return is_beyond_wall() || ((faces_ & slip_faces) >> 2 * axis & 3) != 0 ? -1 : 1;
  }

  [[nodiscard]] Vector velocity(const Real* numbers) const {
    const lattice::Site<Real> centre = lattice::centre_of<Real>(fluid_.extent.original(cell_));
    if (!is_fluid()) return lattice::Solids<Model, Real>::drive(word_, centre, numbers).velocity;
    Vector found = Cells::condition(state(), word_, centre, numbers).flow.velocity;
    if (faces_ == 0) return found;
    const Vector wall = Model::active_faces != 0 && is_beyond_wall() ? wall_velocity(numbers) : Vector{};
    unroll<D>([&]<int A>() { found[A] = share(A) * found[A] + 2 * wall[A]; });
    return found;
  }

  // Less its offset.
  template <int K>
  [[nodiscard]] Real scalar() const {
    return Cells::template scalar<K>(state()).value();
  }

  // Moves the cell's equilibrium and keeps its viscous stress, which is Kupershtokh's exact difference method.
  void add_momentum(const Vector& impulse) const {
    using Moments = lattice::Moments<D, Real>;
    const Moments before = Cells::moments(state());
    const Real volume = Model::incompressible ? 1 : reciprocal(1 + before.values[Moments::excess_density]);
    lattice::Tensor<D, Real> flux;
    Real trace = 0;
    unroll<D * D>([&]<int K>() {
      const auto middle = [&](int axis) { return before.values[Moments::momentum(axis)] + impulse[axis] / 2; };
      flux[K / D][K % D] = (middle(K / D) * impulse[K % D] + middle(K % D) * impulse[K / D]) * volume;
      if constexpr (K / D == K % D) trace += flux[K / D][K % D];
    });
    const FieldAccessor<Real> stored(fluid_.state, cell_);
    if constexpr (Model::stores_moments) {
      Moments after = before;
      unroll<D>([&]<int A>() {
        after.values[Moments::momentum(A)] += impulse[A];
        if constexpr (A < D - 1) after.values[Moments::normal(A)] += flux[A][A] - flux[D - 1][D - 1];
        unroll<A>([&]<int B>() { after.values[Moments::shear(A, B)] += flux[A][B]; });
      });
      unroll<Moments::count, 1>([&]<int K>() { stored.get(K) = after.values[K]; });
    } else {
      unroll<S::size>([&]<int I>() {
        constexpr auto weight = static_cast<Real>(S::weight(I));
        stored.get(I) += weight * (3 * lattice::along_direction<S, I>(impulse) - Real{1.5} * trace) +
                         lattice::share_of_stress<S, I>(flux);
      });
    }
  }

  template <int K>
  void add_scalar(Real amount, const Vector& carried_at) const {
    const auto added = lattice::Scalar<D, Real>::from(amount, carried_at, {});
    const FieldAccessor<Real> stored(fluid_.state, cell_);
    unroll<C::of_scalar>([&]<int I>() { stored.get(Cells::flow_components + K * C::of_scalar + I) += added.g[I]; });
  }

  [[nodiscard]] const Cell& cell() const { return cell_; }

 private:
  [[nodiscard]] bool is_beyond_wall() const { return (faces_ & ~Model::mirror_faces) != 0; }

  [[nodiscard]] typename Cells::State state() const {
    typename Cells::State held;
    lattice::copy_from_field(held, FieldAccessor<const Real>(fluid_.state, cell_));
    return held;
  }

  [[nodiscard]] Vector wall_velocity(const Real* numbers) const {
    Cell ghost = cell_;
    lattice::Site<Real> on_wall = lattice::centre_of<Real>(fluid_.extent.original(cell_));
    unroll<D>([&]<int A>() {
      if (((faces_ & ~Model::mirror_faces) >> 2 * A & 3) == 0) return;
      ghost[A] = outside_[A] < 0 ? -1 : fluid_.extent.size[A];
      on_wall.position[A] = static_cast<Real>(larger(ghost[A], 0));
    });
    return lattice::Solids<Model, Real>::drive(FieldAccessor<const int>(fluid_.words, ghost).get(), on_wall, numbers)
        .velocity;
  }

  const FluidView& fluid_;
  Cell outside_;
  Cell cell_;
  int faces_;
  int word_ = 0;
};

}  // namespace sim::coupling
