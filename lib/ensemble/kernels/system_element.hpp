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

// What formulas can read of a system. The source is a Record, or a system in the midst of its steps.
template <class Source>
struct SystemView {
  using Real = typename Source::Real;

  Source source;
  Constants constants;

  [[nodiscard]] Real read(int which) const { return source[which]; }
  [[nodiscard]] Real mass(int body) const { return read(field_of(body, body_field::mass)); }
  [[nodiscard]] Real radius(int body) const { return read(field_of(body, body_field::radius)); }
  [[nodiscard]] Real time() const { return read(field::epoch) + read(field::time); }
  [[nodiscard]] Real megno() const {
    return select(read(field::time) > 0, read(field::megno_sum) / read(field::time), Real{});
  }

  // NaN for a body that is absent.
  [[nodiscard]] Motion<Real> motion(int body) const {
    const Motion<Real> found = source.motion(body);
    const Real nan = splat<Real>(not_a_number());
    const auto is_absent = found.position.x > 0x1p199;
    return {select(is_absent, Vec<Real>{nan, nan, nan}, found.position),
            select(is_absent, Vec<Real>{nan, nan, nan}, found.velocity)};
  }

  [[nodiscard]] Orbit<Real> orbit(int body) const {
    return {motion(body) - source.motion(0), constants.g * (mass(0) + mass(body))};
  }

  [[nodiscard]] Corrections<Real> corrections() const {
    return {constants.g * mass(0), constants.oblateness(radius(0)), constants.inverse_c_squared};
  }

  [[nodiscard]] Real total_mass() const {
    Real sum{};
    for (int body = 0; body < source.bodies; ++body) sum += mass(body);
    return sum;
  }

  [[nodiscard]] Motion<Real> barycentre() const {
    const Real over_total = 1 / total_mass();
    Motion<Real> sum{};
    for (int body = 0; body < source.bodies; ++body)
      sum = add_scaled(sum, mass(body) * over_total, source.motion(body));
    return sum;
  }

  // In the barycentre's frame. Where only the star has mass that would be 0, so the others then count as unit masses.
  [[nodiscard]] Energy<Real> energy() const {
    const Vec<Real> drift = barycentre().velocity;
    const bool is_corrected = constants.inverse_c_squared != 0 || constants.j2 != 0;
    Real planets{};
    for (int body = 1; body < source.bodies; ++body) planets += mass(body);
    Real kinetic = 0.5 * mass(0) * squared(source.motion(0).velocity - drift);
    Real well{};
    for (int body = 1; body < source.bodies; ++body) {
      const Motion<Real> own = source.motion(body);
      const Real weight = select(planets == 0 && !(own.position.x > 0x1p199), splat<Real>(1), mass(body));
      kinetic += 0.5 * weight * squared(own.velocity - drift);
      if (is_corrected) kinetic += weight * corrections().energy(own - source.motion(0), constants.g * mass(body));
      for (int other = 0; other < body; ++other) {
        const Real potential =
            weight * constants.g * mass(other) / length(own.position - source.motion(other).position);
        well += select(mass(other) + mass(body) > 0, potential, Real{});
      }
    }
    return {kinetic - well, well};
  }

  [[nodiscard]] Real energy_error() const {
    return absolute(energy().total - read(field::energy)) / read(field::energy_scale);
  }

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

// Takes the system's energy as it is now for its true one, but for an error that it has already made.
SIM_OUT_OF_LINE inline void rebase_energy(const Record& record, const Constants& constants, double error) {
  const auto [total, well] = SystemView<Record>{record, constants}.energy();
  const bool is_parabolic = absolute(total) < 1e-8 * well;
  const double scale = well == 0 ? 1 : is_parabolic ? well : absolute(total);
  record[field::energy_scale] = scale;
  record[field::energy] = total - error * scale;
}

// With its sign.
SIM_OUT_OF_LINE inline double energy_drift(const Record& record, const Constants& constants) {
  return (SystemView<Record>{record, constants}.energy().total - record[field::energy]) / record[field::energy_scale];
}

}  // namespace sim::ensemble
