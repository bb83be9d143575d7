#pragma once

#include "particles/kernels/forces.hpp"

// How a particle moves. A step closes the one before it, which brings the velocity level with the position, and then
// opens its own. With Langevin's friction (O) about Verlet's kicks (B) and drift (A), the order is BO, then OBA.
namespace sim::particles {

enum class Mobility { fixed, inertial, overdamped };
enum class Face { periodic, reflect, no_slip, potential, remove };

// Particles as formulas of one particle see them, in the number type `U`.
template <class Model, class L, class U>
struct Body : Surroundings<Model, L> {
  int first;
  typename L::Records place;
  typename L::Records motion;
  double scale;

  // Into the arrays by id.
  [[nodiscard]] typename L::Whole row() const {
    return Model::is_split ? L::counting_from(first) : L::whole(motion[3]);
  }
  [[nodiscard]] U index() const { return convert<U>(row()); }

  [[nodiscard]] U id() const {
    if constexpr (Model::has_labels) {
      return per_lane([&](auto own) { return static_cast<decltype(own)>(this->store.labels[static_cast<Int64>(own)]); },
                      index());
    } else {
      return convert<U>(L::whole(motion[3]));
    }
  }

  [[nodiscard]] U type() const { return convert<U>(L::whole(place[3])); }
  [[nodiscard]] U velocity(int axis) const { return convert<U>(L::real(motion[axis])); }
  [[nodiscard]] U own(int column) const { return convert<U>(L::load(this->store.column(column) + first)); }

  [[nodiscard]] U field(int number) const {
    return per_lane([&](auto own) { return this->store.user.at(number, static_cast<Int64>(own)); }, index());
  }

  [[nodiscard]] U position(int axis) const {
    const Geometry& geometry = this->store.geometry;
    return convert<U>(convert<typename L::Wide>(place[axis]) * (geometry.tick[axis] * scale) + geometry.origin[axis]);
  }

  [[nodiscard]] U unwrapped(int axis) const {
    const Store<typename Model::Real>& all = this->store;
    const double side = all.geometry.tick[axis] * scale * (sizeof(typename Model::Real) == 4 ? 0x1p32 : 0x1p64);
    const auto shift = [&](auto own, auto slot) {
      const auto at = static_cast<Int64>(slot);
      const int crossed = crossing(all.positions[at].words[axis], all.anchors[at].words[axis]);
      return static_cast<decltype(own)>((all.images[static_cast<Int64>(own)][axis] + crossed) * side);
    };
    return position(axis) + per_lane(shift, index(), convert<U>(L::counting_from(first)));
  }
};

template <class Model, class L>
class Mover {
  using T = typename L::T;
  using Real = typename L::Real;
  static constexpr int D = Model::dimensions;

 public:
  Triple<T> velocity{};

  Mover(const Body<Model, L, T>& body, const Triple<T>& force, Real dt)
      : body_(body), force_(force), dt_(splat<T>(dt)) {
    const Array<T, 6> settings = Model::template mover<T>(body, body.numbers);
    mobility_ = settings[0];
    inverse_mass_ = settings[1];
    friction_ = settings[2];
    temperature_ = settings[3];
    max_move_ = settings[4];
    bath_ = settings[5];
    unroll<D>([&]<int A>() { velocity[A] = L::real(body.motion[A]); });
    if constexpr (Model::baths > 0) dt_ *= of_bath(&Bath::stretch, 1);
  }

  void close() {
    kick();
    damp(closing_site);
  }

  // Gives the particles without inertia the velocity of this instant.
  void follow_force() {
    unroll<D>([&]<int A>() {
      if constexpr (Model::has_overdamped)
        velocity[A] = select(is(Mobility::overdamped), force_[A] / friction_, velocity[A]);
      if constexpr (Model::has_fixed) velocity[A] = select(is(Mobility::fixed), T{}, velocity[A]);
    });
  }

  // Returns the step's displacement.
  Triple<T> open() {
    if constexpr (Model::baths > 0)
      velocity = combination(of_bath(&Bath::scale, 1), velocity, of_bath(&Bath::mix, 0), force_);
    damp(opening_site);
    kick();
    follow_force();
    Triple<T> move{};
    unroll<D>([&]<int A>() { move[A] = velocity[A] * dt_; });
    if constexpr (Model::has_overdamped && Model::has_noise) {
      const T spread = select(is(Mobility::overdamped), square_root(2 * temperature_ * dt_ / friction_), T{});
      const Triple<T> normals = noise(opening_site);
      unroll<D>([&]<int A>() { move[A] = multiply_add(spread, normals[A], move[A]); });
    }
    if constexpr (Model::has_overdamped) cap(move, max_move_);
    return move;
  }

 private:
  [[nodiscard]] auto is(Mobility mobility) const { return mobility_ == static_cast<Real>(mobility); }

  [[nodiscard]] Triple<T> noise(Site site) const {
    return Noise<L>(body_.interactions.seed, site, body_.step, body_.motion[3]).normals();
  }

  [[nodiscard]] T of_bath(double Bath::* member, Real otherwise) const {
    T value = splat<T>(otherwise);
    unroll<Model::baths>(
        [&]<int B>() { value = select(bath_ == Real{B}, splat<T>(body_.store.status->baths[B].*member), value); });
    return value;
  }

  void kick() {
    const T gain = dt_ * inverse_mass_ * Real{0.5};
    unroll<D>([&]<int A>() { velocity[A] = multiply_add(force_[A], gain, velocity[A]); });
    cap(velocity, max_move_ * reciprocal(dt_));
  }

  // With this share kept over a step, and not exp(-2*drag), diffusion and drift are exact at any step length.
  void damp(Site site) {
    if constexpr (Model::has_friction) {
      const T drag = select(is(Mobility::inertial), friction_ * inverse_mass_ * dt_ * Real{0.5}, T{});
      const T lost = 2 * drag / (1 + drag);
      const T kept = square_root(1 - lost);
      unroll<D>([&]<int A>() { velocity[A] *= kept; });
      if constexpr (Model::has_noise) {
        const T spread = square_root(lost * temperature_ * inverse_mass_);
        const Triple<T> normals = noise(site);
        unroll<D>([&]<int A>() { velocity[A] = multiply_add(spread, normals[A], velocity[A]); });
      }
    }
  }

  static void cap(Triple<T>& vector, T limit) {
    if constexpr (Model::caps_moves) {
      // The square of an overlap's kick could overflow, so it is first brought near 1.
      T size = least_square<T>();
      unroll<D>([&]<int A>() { size += larger(vector[A], -vector[A]); });
      const Triple<T> unit{vector[0] / size, vector[1] / size, vector[2] / size};
      const T length = square_root(dot(unit, unit));
      const auto is_over = length * size > limit;
      unroll<D>([&]<int A>() { vector[A] = select(is_over, unit[A] * (limit / length), vector[A]); });
    }
  }

  const Body<Model, L, T>& body_;
  Triple<T> force_;
  T dt_;
  T mobility_;
  T inverse_mass_;
  T friction_;
  T temperature_;
  T max_move_;
  T bath_;
};

template <class L>
inline typename L::Words whole_ticks(typename L::T ticks) {
  using T = typename L::T;
  return with_bits_of<typename L::Words>(
      convert<typename L::Whole>(ticks + select(ticks < 0, splat<T>(-0.5), splat<T>(0.5))));
}

// Turns back the particles that a move of `ticks` took through one face. Returns which went through.
template <int Number, class Model, class L, class T = typename L::T>
inline auto meet_face(const Body<Model, L, typename L::Wide>& body, const double* numbers, typename L::Real dt,
                      typename L::Records& place, Triple<T>& velocity, const Triple<T>& ticks) {
  using Words = typename L::Words;
  constexpr int axis = Number / 2;
  const Words wall = splat<Words>(Number % 2 == 0 ? 0 : body.store.geometry.top[axis]);
  const T beyond = L::ticks_between(place[axis], wall);
  const auto is_through = Number % 2 == 0 ? beyond < 0 : beyond > 0;
  if (Model::face(Number) == Face::potential || Model::face(Number) == Face::remove || !any(is_through))
    return is_through;

  if constexpr (Model::face(Number) == Face::no_slip) {
    // For the rest of the step, the particle retraces its path as the wall sees it.
    const auto sliding = Model::template wall_velocity<typename L::Wide>(Index<Number>{}, body, numbers);
    const T twice_the_rest = select(is_through, 2 * beyond / ticks[axis], T{});
    unroll<Model::dimensions>([&]<int A>() {
      if constexpr (A != axis) {
        const T wall_speed = convert<T>(sliding[A]);
        place[A] += whole_ticks<L>(twice_the_rest * (wall_speed * (dt / body.tick[A]) - ticks[A]));
        velocity[A] = select(is_through, 2 * wall_speed - velocity[A], velocity[A]);
      }
    });
  }
  place[axis] = select(is_through, wall + wall - place[axis], place[axis]);
  velocity[axis] = select(is_through, -velocity[axis], velocity[axis]);
  return is_through;
}

}  // namespace sim::particles
