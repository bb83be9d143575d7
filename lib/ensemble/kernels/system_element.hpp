#pragma once

#include "ensemble/kernels/arguments.hpp"
#include "ensemble/kernels/forces.hpp"
#include "ensemble/kernels/orbit.hpp"

namespace sim::ensemble {

template <class Real>
struct Energy {
  Real total;
  Real well;  // the size of its potential part
};

// What a system's energy is measured against.
template <class Real>
struct Baseline {
  Real energy;
  Real scale;

  // Takes the energy as it is now for the true one, but for an error that has already been made.
  static Baseline of(const Energy<Real>& now, Real error) {
    const auto is_parabolic = absolute(now.total) < 1e-8 * now.well;
    const Real scale = select(now.well == 0, splat<Real>(1), select(is_parabolic, now.well, absolute(now.total)));
    return {now.total - error * scale, scale};
  }
};

template <class Real>
inline auto is_absent(const Motion<Real>& body) {
  return body.position.x > 0x1p199;
}

// What formulas can read of a system. The source is a Record, or a system in the midst of its steps.
template <class Source>
struct SystemView {
  using Real = typename Source::Real;

  Source source;
  Constants constants;

  [[nodiscard]] Real read(int which) const { return source[which]; }
  [[nodiscard]] Real mass(int body) const { return source.mass(body); }
  [[nodiscard]] Real radius(int body) const { return source.radius(body); }
  [[nodiscard]] Real time() const { return read(field::epoch) + read(field::time); }
  [[nodiscard]] Real megno() const {
    return select(read(field::time) > 0, read(field::megno_sum) / read(field::time), Real{});
  }

  // NaN for a body that is absent.
  [[nodiscard]] Motion<Real> motion(int body) const {
    const Motion<Real> found = source.motion(body);
    const Real nan = splat<Real>(not_a_number());
    return {select(is_absent(found), Vec<Real>{nan, nan, nan}, found.position),
            select(is_absent(found), Vec<Real>{nan, nan, nan}, found.velocity)};
  }

  [[nodiscard]] Orbit<Real> orbit(int body) const {
    return {motion(body) - source.motion(0), constants.g * (mass(0) + mass(body))};
  }

  [[nodiscard]] Corrections<Real> corrections() const {
    return {constants.g * mass(0), constants.oblateness(radius(0)), constants.inverse_c_squared};
  }

  // Unrolled where the source keeps its bodies in registers.
  template <class Visit>
  void each_body(int first, Visit visit, int end = most_bodies) const {
    if constexpr (requires { requires Source::keeps_in_registers; }) {
      repeat<Source::bodies>([&](int body) {
        if (body >= first && body < end) visit(body);
      });
    } else {
      for (int body = first; body < smaller(end, +source.bodies); ++body) visit(body);
    }
  }

  [[nodiscard]] Real total_mass() const {
    Real sum{};
    each_body(0, [&](int body) { sum += mass(body); });
    return sum;
  }

  [[nodiscard]] Motion<Real> barycentre() const {
    const Real over_total = 1 / total_mass();
    Motion<Real> sum{};
    each_body(0, [&](int body) { sum = add_scaled(sum, mass(body) * over_total, source.motion(body)); });
    return sum;
  }

  // In the barycentre's frame. Where only the star has mass that would be 0, so the others then count as unit masses.
  [[nodiscard]] Energy<Real> energy() const {
    Vec<Real> drift = barycentre().velocity;
    const bool is_corrected = constants.inverse_c_squared != 0 || constants.j2 != 0;
    Real planets{};
    each_body(1, [&](int body) { planets += mass(body); });
    Real kinetic = 0.5 * mass(0) * squared(source.motion(0).velocity - drift);
    Real well{};
    each_body(1, [&](int body) {
      Motion<Real> own = source.motion(body);
      const Real weight = select(planets == 0 && !is_absent(own), splat<Real>(1), mass(body));
      kinetic += 0.5 * weight * squared(own.velocity - drift);
      if (is_corrected) kinetic += weight * corrections().energy(own - source.motion(0), constants.g * mass(body));
      each_body(
          0,
          [&](int other) {
            const Real potential =
                weight * constants.g * mass(other) / length(own.position - source.motion(other).position);
            well += select(mass(other) + mass(body) > 0, potential, Real{});
          },
          body);
    });
    return {kinetic - well, well};
  }

  // With its sign.
  [[nodiscard]] Real energy_drift() const { return (energy().total - read(field::energy)) / read(field::energy_scale); }
  [[nodiscard]] Real energy_error() const { return absolute(energy_drift()); }

  // Calls found(i, j, whether they cross) for each pair of planets, with i < j.
  template <int Bodies, class Found>
  void compare_orbits(Found found) const {
    constexpr bool unrolled = Bodies <= 6;
    Array<Real, Bodies> least;
    Array<Real, Bodies> most;
    repeat<Bodies - 1, unrolled>([&](int planet) {
      const int j = planet + 1;
      const Orbit<Real> own = orbit(j);
      least[j] = own.pericentre();
      most[j] = own.apocentre();
      repeat<Bodies - 1, unrolled>([&](int i) {
        if (i > 0 && i < j) found(i, j, least[i] <= most[j] && least[j] <= most[i]);
      });
    });
  }
};

constexpr double crossing_unit = 0x1p32;

// A number that changes when a formula's truth or the count of crossing orbits does: a bit for each formula, and
// `crossing_unit` for each pair.
template <class Model, class Source>
inline typename Source::Real signature_of(const SystemView<Source>& view, const double* numbers) {
  using Real = typename Source::Real;
  Real signature = Model::template formulas<Real>(view, numbers)[0];
  if constexpr (Model::watches_crossings) {
    view.template compare_orbits<Model::bodies>(
        [&](int, int, auto cross) { signature += select(cross, splat<Real>(crossing_unit), Real{}); });
  }
  return signature;
}

struct SystemArguments {
  Sheet records;
  Constants constants;
  Int64 bodies;
};

struct SystemElement : SystemView<Record> {
  using Arguments = SystemArguments;

  SystemElement(const Arguments& arguments, const double* /*numbers*/, Int64 system)
      : SystemView{{arguments.records.row(system), static_cast<int>(arguments.bodies)}, arguments.constants} {}
};

// The copy that lands on a time watches for nothing, so it takes what has been logged by then from the system itself.
// `logged` is that system's last state that is not past the time.
inline void recall_events(const Record& landed, const Record& stepped, const Record& logged, const Layout& layout) {
  landed[field::signature] = logged[field::signature];
  for (int body = 0; body < landed.bodies; ++body) {
    landed.of(body, body_field::crossed) = logged.of(body, body_field::crossed);
    const Motion<double> own = landed.from_star(body);
    if (squared(own.position) < logged.of(body, body_field::outer_limit) && recession(own) > 0) continue;
    const auto take_mark = [&](int mark, int monitor) {
      if (stepped.has_mark(body, mark) && landed[layout.fired(monitor)] < never) landed.add_mark(body, mark);
    };
    take_mark(mark::ejected, cause::ejection);
    take_mark(mark::distant, cause::distance);
  }
}

SIM_OUT_OF_LINE inline void rebase_energy(const Record& record, const Constants& constants, double error) {
  const auto [energy, scale] = Baseline<double>::of(SystemView<Record>{record, constants}.energy(), error);
  record[field::energy_scale] = scale;
  record[field::energy] = energy;
}

SIM_OUT_OF_LINE inline double energy_drift(const Record& record, const Constants& constants) {
  return SystemView<Record>{record, constants}.energy_drift();
}

}  // namespace sim::ensemble
