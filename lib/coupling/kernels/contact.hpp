#pragma once

#include "lattice/kernels/stored_state.hpp"

namespace sim::coupling {

struct FluidView {
  FieldView state;
  FieldView words;
  FieldView masks;
  lattice::Extent extent;
};

// The velocity of some fluid cells, in lattice units.
template <class Model, class Place>
inline auto fluid_velocity(const FluidView& fluid, const Place& place, const typename Model::Real* numbers) {
  using Stored = lattice::StoredState<Model, Place>;
  const Stored stored{fluid.state, place};
  const auto centre = lattice::centres_of<typename Stored::T>(lattice::originals(place, fluid.extent));
  return Stored::Cells::condition(stored.all(), stored.kind(fluid.words), centre, numbers).flow.velocity;
}

// One cell of a footprint. Beyond a face of the box it is the mirror image of a cell inside.
template <class Model, bool MayBeBeyond>
class Contact {
  using Real = typename Model::Real;
  using Stored = lattice::StoredState<Model, lattice::OneCell>;
  using Cells = typename Stored::Cells;
  static constexpr int D = Cells::D;

 public:
  using Vector = Array<Real, D>;

  // `faces` has a bit for each that lies between the cell and its image.
  Contact(const FluidView& fluid, const Cell& inside, int faces)
      : fluid_(fluid), inside_{inside}, faces_(faces), word_(Stored{fluid.state, inside_}.kind(fluid.words)) {}

  [[nodiscard]] const Cell& cell() const { return inside_.coordinates; }
  [[nodiscard]] bool is_fluid() const { return !Model::has_solid_masks || !Cells::is_solid(word_); }
  // Among the cells that this rank holds.
  [[nodiscard]] Int64 number() const {
    const lattice::Extent& extent = fluid_.extent;
    // In terms that the cells of a footprint share.
    const Array<Int64, 3> strides{1, extent.held[0], Int64{extent.held[0]} * extent.held[1]};
    Int64 sum = 0;
    unroll<D>([&]<int A>() { sum += (cell()[D - 1 - A] - extent.first_held[D - 1 - A]) * strides[D - 1 - A]; });
    return sum;
  }

  // How the velocity here follows that of the cell inside, and so what share of a push reaches that cell.
  [[nodiscard]] Real share(int axis) const {
    constexpr int slip_faces = Model::mirror_faces & ~Model::outlet_faces;
    return MayBeBeyond && (is_beyond_wall() || ((faces_ & slip_faces) >> 2 * axis & 3) != 0) ? -1 : 1;
  }

  [[nodiscard]] Vector velocity(const Real* numbers) const {
    if (!is_fluid()) return lattice::Solids<Model, Real>::drive(word_, centre(), numbers).velocity;
    Vector found = fluid_velocity<Model>(fluid_, inside_, numbers);
    if (!MayBeBeyond || faces_ == 0) return found;
    const Vector wall = Model::active_faces != 0 && is_beyond_wall() ? wall_velocity(numbers) : Vector{};
    unroll<D>([&]<int A>() { found[A] = share(A) * found[A] + 2 * wall[A]; });
    return found;
  }

  // Less its offset.
  template <int K>
  [[nodiscard]] Real scalar() const {
    return Cells::template scalar<K>(Stored{fluid_.state, inside_}.all()).value();
  }

 private:
  [[nodiscard]] bool is_beyond_wall() const { return (faces_ & ~Model::mirror_faces) != 0; }
  [[nodiscard]] lattice::Site<Real> centre() const { return lattice::centre_of<Real>(fluid_.extent.original(cell())); }

  [[nodiscard]] Vector wall_velocity(const Real* numbers) const {
    Cell ghost = cell();
    lattice::Site<Real> on_wall = centre();
    unroll<D>([&]<int A>() {
      const int side = (faces_ & ~Model::mirror_faces) >> 2 * A & 3;
      if (side == 0) return;
      ghost[A] = side == 1 ? -1 : fluid_.extent.size[A];
      on_wall.position[A] = static_cast<Real>(larger(ghost[A], 0));
    });
    return lattice::Solids<Model, Real>::drive(FieldAccessor<const int>(fluid_.words, ghost).get(), on_wall, numbers)
        .velocity;
  }

  const FluidView& fluid_;
  lattice::OneCell inside_;
  int faces_;
  int word_;
};

}  // namespace sim::coupling
