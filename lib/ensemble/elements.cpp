#include "ensemble/elements.hpp"

#include <cmath>

#include "ensemble/kernels/kepler.hpp"

namespace sim::ensemble {
namespace {

void rotate(double& x, double& y, double angle) {
  const double turned = x * std::cos(angle) - y * std::sin(angle);
  y = x * std::sin(angle) + y * std::cos(angle);
  x = turned;
}

}  // namespace

Motion<double> Conic::motion_at(double time) const {
  if (e < 1) time = std::remainder(time, 2 * pi / mean_motion());
  const GFunctions<double> g = g_functions(binding(), solve_kepler(pericentre, 0, mu * e, binding(), time));
  const double spin = std::sqrt(mu * pericentre * (1 + e));
  const double r = pericentre + mu * e * g.g2;
  Motion<double> motion{{pericentre - mu * g.g2, spin * g.g1, 0}, {-mu * g.g1 / r, spin * g.g0 / r, 0}};
  for (Vec<double>* v : {&motion.position, &motion.velocity}) {
    rotate(v->x, v->y, arg_peri);
    rotate(v->y, v->z, inc);
    rotate(v->x, v->y, node);
  }
  return motion;
}

double Conic::time_at_mean_anomaly(double anomaly) const { return anomaly == 0 ? 0 : anomaly / mean_motion(); }

std::optional<double> Conic::time_of_conjunction() const {
  const double true_anomaly = (std::sin(inc) < 0 ? -pi / 2 : pi / 2) - arg_peri;
  const double parabolic = 2 * std::tan(true_anomaly / 2) * std::sqrt(pericentre / (mu * (1 + e)));
  const double root = std::sqrt(std::abs(binding()));
  const double half = parabolic * root / 2;
  if (e > 1 && std::abs(half) >= 1) return std::nullopt;
  const double x = e == 1 ? parabolic : 2 * (e < 1 ? std::atan(half) : std::atanh(half)) / root;
  return pericentre * x + mu * e * g_functions(binding(), x).g3;
}

double Conic::mean_motion() const { return std::pow(std::abs(binding()), 1.5) / mu; }

}  // namespace sim::ensemble
