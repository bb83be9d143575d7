#include "ensemble/methods.hpp"

#include <algorithm>
#include <cmath>

#include "ensemble/collocation_tables.hpp"

namespace sim::ensemble {
namespace {

// On a circular orbit, a tolerance gives the step that it does in IAS15.
double radau_step(double tolerance) { return 0.25 * std::pow(tolerance / 1e-9, 1.0 / 7); }
double fifth_order_step(double tolerance) { return 2 * std::pow(tolerance, 1.0 / 5); }

const MethodKind table[] = {
    {"gauss_radau", "GaussRadau", "collocation", 12, 1e-2, 1e-9, radau_step, gauss_radau_table},
    {"hermite_adaptive", "HermiteAdaptive", "hermite", 4, 1e-2, 1e-12, fifth_order_step},
    {"cash_karp", "CashKarp", "cash_karp", 2, 1e-2, 1e-12, fifth_order_step},
    {"wisdom_holman", "WisdomHolman", "wisdom_holman", 4, 1e-2, 0, nullptr, nullptr, true},
    {"hermite", "Hermite", "hermite", 4, 1e-2},
    {"gauss_legendre", "GaussLegendre", "collocation", 8, 1e-2, 0, nullptr, gauss_legendre_table},
    {"verlet", "Verlet", "low_order", 3, 0.05},
    {"midpoint", "Midpoint", "low_order", 2, 0.05},
    {"euler", "Euler", "low_order", 2, 0.25},
};

}  // namespace

std::span<const MethodKind> methods() { return table; }

const MethodKind& method_of(const scenario::Stage& stage) {
  return *std::ranges::find(table, stage["ensemble"]["integrator"]["method"].text(), &MethodKind::name);
}

}  // namespace sim::ensemble
