#pragma once

#include "ensemble/kernels/method.hpp"

namespace sim::ensemble {

// A team's integrator, and the traffic between it and memory.
template <class Team, class Model>
class Integration {
 public:
  using Forces = Gravity<Team, Model>;
  using Real = typename Team::Real;
  using Mask = MaskOf<Real>;
  using T = typename Forces::T;
  using Method = typename Model::template Method<Forces>;
  using Motions = Array<Motion<T>, Team::owned>;

  Integration(const Team& team, const AdvanceArguments& arguments)
      : gravity(team, arguments.rules, arguments.sheets.records), team_(team), sheets_(arguments.sheets) {}

  // Derives the integrator's state from the record.
  void start(Mask wanted) {
    method = Method{};
    team_.each([&](int k) { static_cast<Motion<T>&>(method.bodies[k]) = read_motion(gravity.body(k)); });
    if constexpr (Model::is_keplerian) {
      const Motion<T> star = read_motion(0);
      Motion<T> centre = star + offset_of_barycentre(map_own(team_, [&](int k) { return method.bodies[k] - star; }));
      team_.each([&](int k) {
        static_cast<Motion<T>&>(method.bodies[k]) = method.bodies[k] - Motion<T>{star.position, centre.velocity};
      });
      centre.position = add_scaled(centre.position, -team_.read(sheets_.records, field::time), centre.velocity);
      write(sheets_.work, 0, centre, wanted);
    }
    method.start(gravity);
    save(wanted);
  }

  void load() {
    method.common = read<decltype(method.common)>(sheets_.work, common_place);
    team_.each([&](int k) { method.bodies[k] = read<Body>(sheets_.work, place_of(k)); });
  }

  void save(Mask wanted) const {
    if (team_.leads) write(sheets_.work, common_place, method.common, wanted);
    team_.each([&](int k) { write(sheets_.work, place_of(k), method.bodies[k], wanted); });
  }

  // The members' motions in the inertial frame, and the star's.
  struct Inertial {
    Motions members;
    Motion<T> star;
  };

  [[nodiscard]] Inertial inertial(Real time) const {
    if constexpr (Model::is_keplerian) {
      auto centre = read<Motion<T>>(sheets_.work, 0);
      centre.position = add_scaled(centre.position, time, centre.velocity);
      const Motions relative = method.from_star(gravity);
      const Motion<T> star = centre - offset_of_barycentre(relative);
      return {map_own(team_, [&](int k) { return star + relative[k]; }), star};
    } else {
      return {map_own(team_, [&](int k) -> Motion<T> { return method.bodies[k]; }), Motion<T>{}};
    }
  }

  // Writes the motions into the record.
  void publish(Real time, Mask wanted) const {
    const Inertial all = inertial(time);
    if (Model::is_keplerian && team_.leads) write_motion(0, all.star, wanted);
    team_.each([&](int k) { write_motion(gravity.body(k), all.members[k], wanted); });
  }

  Forces gravity;
  Method method;

 private:
  using Body = typename Method::Body;

  template <class Value>
  static constexpr int fields_in = sizeof(Value) / sizeof(Real);
  // The barycentre at time 0 comes first.
  static constexpr int common_place = fields_in<Motion<T>>;
  static constexpr int first_place = common_place + fields_in<decltype(Method::common)>;
  static_assert(first_place + Team::members * fields_in<Body> <= Model::work_fields);

  [[nodiscard]] int place_of(int k) const { return first_place + team_.member(k) * fields_in<Body>; }
  static int tangent_place(int body) { return Layout{.bodies = Model::bodies}.tangent(body); }

  template <class Value>
  [[nodiscard]] Value read(const Sheet& sheet, int first) const {
    Value value;
    repeat<fields_in<Value>, Team::keeps_in_registers>(
        [&](int i) { reinterpret_cast<Real*>(&value)[i] = team_.read(sheet, first + i); });
    return value;
  }

  template <class Value>
  void write(const Sheet& sheet, int first, const Value& value, Mask wanted) const {
    repeat<fields_in<Value>, Team::keeps_in_registers>(
        [&](int i) { team_.write(sheet, first + i, reinterpret_cast<const Real*>(&value)[i], wanted); });
  }

  [[nodiscard]] Motion<T> read_motion(int body) const {
    const auto motion = read<Motion<Real>>(sheets_.records, field_of(body, body_field::motion));
    if constexpr (Model::has_megno) {
      const auto tangent = read<Motion<Real>>(sheets_.records, tangent_place(body));
      return {with_slopes(motion.position, tangent.position), with_slopes(motion.velocity, tangent.velocity)};
    } else {
      return motion;
    }
  }

  void write_motion(int body, const Motion<T>& motion, Mask wanted) const {
    write(sheets_.records, field_of(body, body_field::motion), plain(motion), wanted);
    if constexpr (Model::has_megno) {
      write(sheets_.records, tangent_place(body), Motion<Real>{slopes_of(motion.position), slopes_of(motion.velocity)},
            wanted);
    }
  }

  // From the star, given the planets' motions from it.
  [[nodiscard]] Motion<T> offset_of_barycentre(const Motions& relative) const {
    const Real over_total = inverse(gravity.star.star_mass + gravity.members_mass());
    return weighted_sum(team_, [&](int k) { return gravity.mass[k] * over_total; }, [&](int k) { return relative[k]; });
  }

  const Team& team_;
  const Sheets& sheets_;
};

}  // namespace sim::ensemble
