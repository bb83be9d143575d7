#pragma once

#include "coupling/kernels/bead.hpp"
#include "coupling/kernels/deposits.hpp"
#include "particles/kernels/motion.hpp"
#include "particles/kernels/noise.hpp"

// The kernels that pass momentum between particles and fluid, and keep particles out of solids.
namespace sim::coupling {

// A point as the formulas of masks see it.
struct PaintedSite : lattice::Site<double> {
  int mask;
};

template <class Model, class Rules>
struct Drag : Meeting<Model, Rules> {
  using Base = Meeting<Model, Rules>;
  using Real = typename Model::Real;
  using Vector = typename Base::Vector;
  using Base::arguments;
  using Base::bead;
  using Base::numbers;
  static constexpr int D = Base::D;
  using Reach = typename Impulses<Model, Rules>::Reach;

  struct Traits {
    particles::Mobility mobility;
    double inverse_mass;
    double friction;
    double temperature;
  };

  [[nodiscard]] Traits traits() const {
    const Array<double, 4> given = Rules::template traits<double>(bead, numbers.rules.items);
    return {static_cast<particles::Mobility>(static_cast<int>(given[0])), given[1], given[2], given[3]};
  }

  [[nodiscard]] Reach reach() const { return {arguments.fluid, bead.place()}; }

  void fetch_current() const {
    constexpr int all = lattice::Dynamics<Model, Real>::flow_components;
    this->template fetch<Rules::points, 0, Model::flows && Model::stores_moments ? 1 + D : all>();
  }

  // In the user's units.
  struct Current {
    Vector velocity;
    double inverse_mass;  // how much that velocity gives way to an impulse
  };

  [[nodiscard]] Current current(const Reach& reach) const {
    Array<Real, D> sum{};
    Real squares = 0;
    reach.for_each([&](const auto& contact, Real weight) {
      const Array<Real, D> velocity = contact.velocity(numbers.fluid.items);
      unroll<D>([&]<int A>() { sum[A] = multiply_add(weight, velocity[A], sum[A]); });
      squares += Model::flows && contact.is_fluid() ? weight * weight : 0;
    });
    Current found{{}, squares / arguments.cell_mass};
    unroll<D>([&]<int A>() { found.velocity[A] = sum[A] * arguments.speed_unit; });
    return found;
  }

  template <class Block>
  void push_fluid(const Block& block, const Reach& reach, const Vector& impulse) const {
    const auto dither = static_cast<UInt32>(arguments.gate.step + static_cast<Int64>(bead.id())) * 0x9E3779B9U;
    Rules::Delivery::template post<Impulses<Model, Rules>>(block, arguments, bead.slot(), reach, {impulse, dither});
  }

  [[nodiscard]] bool is_in_solid(const Place& place) const {
    const lattice::Extent& extent = arguments.fluid.extent;
    Cell cell{};
    unroll<D>([&]<int A>() {
      cell[A] = smaller(static_cast<int>(place[A]), extent.size[A] - 1);
      if constexpr (Rules::is_split) cell[A] = extent.wrapped(extent.nearest_image(cell[A], A), A);
    });
    const PaintedSite site{{place}, FieldAccessor<const UInt8>(arguments.fluid.masks, cell).get()};
    return Rules::template solid<double>(site, numbers.rules.items)[0] != 0;
  }
};

// Before a step: a particle that is carried sets out at the fluid's velocity.
template <class Model, class Rules>
struct Follow : Drag<Model, Rules> {
  void look_ahead() const { this->fetch_current(); }

  template <class Block>
  void act(const Block& /*block*/) const {
    if (this->traits().mobility != particles::Mobility::inertial) return;
    const auto current = this->current(this->reach());
    unroll<Drag<Model, Rules>::D>([&]<int A>() { this->bead.set_velocity(A, current.velocity[A]); });
  }
};

// Before a step: a point of an immersed boundary hands the force on it to the fluid.
template <class Model, class Rules>
struct Transmit : Drag<Model, Rules> {
  using Base = Drag<Model, Rules>;

  template <class Block>
  void act(const Block& block) const {
    typename Base::Vector impulse{};
    if (this->traits().mobility != particles::Mobility::fixed)
      unroll<Base::D>([&]<int A>() { impulse[A] = this->bead.force(A) * this->arguments.dt; });
    this->push_fluid(block, this->reach(), impulse);
  }
};

// After a step: the fluid changes a particle's velocity, as if in the middle of the drift just taken. For friction that
// makes drift and diffusion exact at any step length, and for a particle that is carried it is Heun's method.
template <class Model, class Rules>
struct Respond : Drag<Model, Rules> {
  using Base = Drag<Model, Rules>;
  using Vector = typename Base::Vector;
  using Mobility = particles::Mobility;
  using Base::arguments;
  using Base::bead;
  static constexpr int D = Base::D;

  void look_ahead() const {
    if constexpr (Rules::method != Method::none) this->fetch_current();
  }

  template <class Block>
  void act(const Block& block) const {
    const auto own = this->traits();
    Vector velocity;
    Vector change{};
    unroll<D>([&]<int A>() { velocity[A] = bead.velocity(A); });
    if constexpr (Rules::method != Method::none) {
      const typename Base::Reach reach = this->reach();
      const auto current = this->current(reach);
      if constexpr (Rules::method == Method::friction) {
        const Vector given = impulse_of_friction(own, current, velocity);
        unroll<D>([&]<int A>() { change[A] = -given[A] * own.inverse_mass; });
        if constexpr (Model::flows) this->push_fluid(block, reach, given);
      } else {
        const bool is_brownian = own.mobility == Mobility::overdamped;
        unroll<D>(
            [&]<int A>() { change[A] = current.velocity[A] + (is_brownian ? current.velocity[A] : -velocity[A]); });
      }
    }
    if (own.mobility == Mobility::fixed) return;

    auto ticks = bead.ticks();
    // The fluid beside an immersed point moves at the mean of its velocities before and after the point's push.
    constexpr double kept = Rules::method == Method::immersed_boundary ? 0.5 : 1;
    unroll<D>([&]<int A>() {
      ticks.words[A] = bead.shifted(A, change[A] * arguments.dt / 2);
      velocity[A] += kept * change[A];
    });
    if constexpr (Model::has_solid_masks) bounce(ticks, velocity);
    unroll<D>([&]<int A>() { bead.set_velocity(A, velocity[A]); });
    bead.move_to(ticks);
  }

 private:
  // On the fluid. Friction acts on the mean of the slip before and after, so a lone particle is stable and has the
  // right temperature however strong it is.
  [[nodiscard]] Vector impulse_of_friction(const typename Base::Traits& own, const typename Base::Current& current,
                                           const Vector& velocity) const {
    constexpr auto friction_site = static_cast<particles::Site>(0x7E000000);
    const double strength = own.friction * arguments.dt;
    const double yielding = 1 / (1 + strength * (own.inverse_mass + current.inverse_mass) / 2);
    Vector impulse;
    unroll<D>([&]<int A>() { impulse[A] = strength * (velocity[A] - current.velocity[A]) * yielding; });
    if constexpr (Rules::has_noise) {
      using Lanes = particles::Lanes<typename Rules::Real, 1>;
      const auto id = static_cast<typename Lanes::Word>(bead.id());
      const auto normals = particles::Noise<Lanes>(arguments.seed, friction_site, arguments.gate.step, id).normals();
      const double spread = ::sqrt(2 * strength * own.temperature) * yielding;
      unroll<D>([&]<int A>() { impulse[A] += spread * normals[A]; });
    }
    return impulse;
  }

  // Keeps those parts of a move that stay out of solids, and turns back the velocity along the rest.
  template <class Ticks>
  void bounce(Ticks& ticks, Vector& velocity) const {
    if (!this->is_in_solid(bead.place_at(ticks))) return;
    Ticks reached = bead.ticks_before_step();
    // One that was put there must be able to leave.
    if (this->is_in_solid(bead.place_at(reached))) return;
    unroll<D>([&]<int A>() {
      Ticks tried = reached;
      tried.words[A] = ticks.words[A];
      if (this->is_in_solid(bead.place_at(tried))) {
        velocity[A] = -velocity[A];
      } else {
        reached = tried;
      }
    });
    ticks = reached;
  }
};

template <class Model, class Rules>
struct FindTrapped : Drag<Model, Rules> {
  template <class Block>
  void act(const Block& block) const {
    if (this->traits().mobility != particles::Mobility::fixed && this->is_in_solid(this->bead.place()))
      block.atomic_max(this->arguments.trapped, static_cast<UInt64>(this->bead.id()) + 1);
  }
};

}  // namespace sim::coupling
