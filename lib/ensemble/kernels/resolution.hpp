#pragma once

#include "ensemble/kernels/system_element.hpp"

// Whether a fixed step is too long for what two bodies are doing. The screen must pass on all that these can refuse.
namespace sim::ensemble {

// Wisdom-Holman follows a lone orbit exactly. But if a step ends deep in the star's well, the jump and the kick there
// change the orbit's energy by far more than they should.
inline bool spoils_orbit(const Record& record, int body, const Rules& rules) {
  constexpr double most_energy_change = 1e-3;
  const SystemView<Record> view{record, rules.constants};
  const Orbit<double> orbit = view.orbit(body);
  const double r = orbit.distance();
  if (rules.dt * rules.dt * orbit.mu <= r * r * r) return false;
  const Vec<double> drift = view.barycentre().velocity;
  Vec<double> others{};
  for (int other = 1; other < record.bodies; ++other) {
    if (other != body)
      others = add_scaled(others, record.mass(other) / record.mass(0), record.motion(other).velocity - drift);
  }
  const Vec<double> kick = view.corrections().force<true, true>(orbit.motion, rules.constants.g * record.mass(body));
  const double power = orbit.mu * (length(others) / (r * r) + length(kick) * length(orbit.motion.velocity));
  return 2 * rules.dt * power > most_energy_change * absolute(orbit.binding());
}

// For bodies i < j at their closest, in the system of `record`.
SIM_OUT_OF_LINE inline bool is_unresolved(const Record& record, int i, int j, const Motion<double>& relative,
                                          const Rules& rules, bool is_keplerian) {
  if (i == 0 && is_keplerian) return spoils_orbit(record, j, rules);
  const double mu = rules.constants.g * (record.mass(i) + record.mass(j));
  if (mu == 0) return false;
  const double distance = length(relative.position);
  const double speed = larger(length(relative.velocity), ::sqrt(mu / distance));
  const double coarseness = rules.dt * speed / distance;  // the step, over the time that the passage takes
  if (coarseness < 0.5) return false;
  const double sixth_power = coarseness * coarseness * coarseness * coarseness * coarseness * coarseness;
  // An eccentric orbit's energy is a small difference of large terms, so an error at its pericentre counts for more.
  if (i == 0)
    return !(coarseness <= 1 && sixth_power * speed * speed <= 2 * absolute(Orbit<double>{relative, mu}.binding()));

  // Sampling the pull at even steps gets its impulse wrong by a share that falls exponentially as the steps shorten.
  // Only Wisdom-Holman has no greater error than that.
  constexpr double most_speed_error = 1e-4;
  const double impulse = 2 * mu / (distance * speed);
  const double sampling = 4 * coarseness * ::exp(-2 * pi / coarseness);
  const double error = impulse * (is_keplerian ? sampling : larger(sampling, 0.05 * smaller(sixth_power, 1.0)));
  const double from_star = larger(length(record.from_star(i).position), length(record.from_star(j).position));
  return !(error <= most_speed_error * ::sqrt((rules.constants.g * record.mass(0) + mu) / from_star));
}

}  // namespace sim::ensemble
