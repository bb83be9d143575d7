#include "particles/potentials.hpp"

#include <fmt/core.h>

#include <numbers>

#include "core/text.hpp"
#include "formula/rewrite.hpp"
#include "particles/spline.hpp"

namespace sim::particles {
namespace {

using scenario::Setting;

struct BuiltIn {
  int part;
  std::string name;
  std::string energy;
  std::vector<std::string> coefficients;
  std::map<std::string, std::string> defaults;
  std::string range;
};

constexpr int bond = 1;
constexpr int angle = 2;
constexpr int dihedral = 3;
const std::string morse = "d*(1 - exp(-a*(r - r0)))^2";

const BuiltIn rows[] = {
    {pair_part, "lennard_jones", "4*epsilon*((sigma/r)^12 - (sigma/r)^6)", {"epsilon", "sigma"}},
    {pair_part, "wca", "4*epsilon*((sigma/r)^12 - (sigma/r)^6) + epsilon", {"epsilon", "sigma"}, {}, "2^(1/6)*sigma"},
    {pair_part, "generalized_lennard_jones", "epsilon/(n - m)*(m*(r0/r)^n - n*(r0/r)^m)", {"epsilon", "r0", "n", "m"}},
    {pair_part, "coulomb", "q/r", {"q"}, {{"q", "charge_i*charge_j"}}},
    {pair_part, "screened_coulomb", "q*erfc(kappa*r)/r", {"q", "kappa"}, {{"q", "charge_i*charge_j"}}},
    {pair_part, "yukawa", "a*exp(-kappa*r)/r", {"a", "kappa"}},
    {pair_part, "harmonic", "k/2*(r - r0)^2", {"k", "r0"}},
    {pair_part, "linear", "k*r", {"k"}},
    {pair_part, "power", "k*abs(r - r0)^alpha", {"k", "r0", "alpha"}},
    {pair_part, "well", "k/(r0 - r)^n", {"k", "r0", "n"}},
    {pair_part, "morse", morse + " - d", {"d", "a", "r0"}},
    {pair_part,
     "overlapping_spheres",
     "if(r < s, mu*s*(r*log(r/s) - r + s), mu*(s/kc)^2*(1 - (1 + kc*(r - s)/s)*exp(-kc*(r - s)/s)))",
     {"mu", "kc", "s"},
     {{"s", "radius_i + radius_j"}}},
    {pair_part, "dpd", "a*cutoff/2*(1 - r/cutoff)^2", {"a", "gamma", "temperature"}},
    {bond, "harmonic", "k/2*(r - r0)^2", {"k", "r0"}},
    {bond, "fene", "-k/2*r_max^2*log(1 - (r/r_max)^2)", {"k", "r_max"}},
    {bond, "morse", morse, {"d", "a", "r0"}},
    {angle, "harmonic", "k/2*(theta - theta0)^2", {"k", "theta0"}},
    {angle, "cosine", "k*(1 + cos(theta))", {"k"}},
    {angle, "cosine_squared", "k/2*(cos(theta) - cos(theta0))^2", {"k", "theta0"}},
    {dihedral, "periodic", "k*(1 + cos(n*phi - phi0))", {"k", "n", "phi0"}},
    {dihedral, "harmonic", "k/2*(phi - phi0 - 2*pi*round((phi - phi0)/(2*pi)))^2", {"k", "phi0"}},
};

std::vector<std::string> coefficients_of(int part) {
  std::vector<std::string> names;
  for (const BuiltIn& row : rows) {
    if (row.part != part) continue;
    for (const std::string& name : row.coefficients) place_of(name, names);
  }
  return names;
}

void reject_other_coefficients(const Setting& entry, int part, const std::vector<std::string>& own,
                               const std::string& why) {
  std::vector<std::string> others = coefficients_of(part);
  others.emplace_back("file");
  std::erase_if(others, [&](const std::string& name) { return std::ranges::contains(own, name); });
  entry.reject(others, why);
}

Potential from_row(const BuiltIn& row, const Setting& entry, const formula::Scope& scope, const Expression& coordinate,
                   const CoefficientHook& hook) {
  reject_other_coefficients(
      entry, row.part, row.coefficients,
      fmt::format("is not a coefficient of {}, which takes {}", row.name, join(row.coefficients)));
  Potential potential{.is_dissipative = row.name == "dpd"};
  formula::Scope own;
  own.define("pi", "", std::numbers::pi);
  own.define(coordinate_names.at(row.part), "", coordinate);
  own.define("cutoff", {"", [&](const Position&) { return entry["cutoff"].positive(scope); }});
  const std::vector<std::string> visible = scope.names();
  for (const std::string& name : row.coefficients) {
    const Setting setting = entry[name];
    const bool has_default = row.defaults.contains(name) && std::ranges::contains(visible, "charge_i");
    if (!setting.is_given() && !has_default) {
      entry.fail(fmt::format("needs '{}': the energy of {} is {}", name, row.name, row.energy));
    }
    const Expression value =
        setting.is_given() ? setting.expression(scope) : formula::bind_built_in(row.defaults.at(name), scope);
    potential.coefficients.emplace_back(name, hook ? hook(setting, value) : value);
    own.define(name, "", potential.coefficients.back().second);
  }
  potential.energy = formula::bind_built_in(row.energy, own);
  if (!row.range.empty()) potential.range = formula::bind_built_in(row.range, own);
  return potential;
}

void reject_undefined_constants(const Setting& entry, const Expression& energy) {
  formula::substitute(energy, [&](const Expression& part) -> std::optional<Expression> {
    const bool divides_by_zero = part->function == formula::find_function("/") && part->arguments[1].is_zero();
    if (divides_by_zero || (part.is_constant() && !std::isfinite(part->value))) {
      entry.fail("has coefficients for which its energy is not defined, such as a length of 0");
    }
    return std::nullopt;
  });
}

}  // namespace

const Expression& Potential::coefficient(std::string_view name) const {
  return std::ranges::find(coefficients, name, &std::pair<std::string, Expression>::first)->second;
}

Potential read_potential(const Setting& entry, int part, const formula::Scope& scope, const Expression& coordinate,
                         const CoefficientHook& hook) {
  if (entry["energy"].is_given()) {
    reject_other_coefficients(entry, part, {},
                              "goes with 'potential'; an 'energy' takes its numbers from 'parameters'");
    formula::Scope inner(&scope);
    inner.define(coordinate_names.at(part), "the term's own", coordinate);
    inner.set_draws(std::nullopt);
    return {entry["energy"].expression(inner)};
  }
  if (!entry["potential"].is_given()) entry.fail("needs a 'potential' or an 'energy'");
  if (entry["potential"].is("table")) {
    reject_other_coefficients(entry, part, {"file"}, "does not go with a table");
    const Spline spline(entry["file"].text(), part);
    return {.energy = spline.energy(coordinate), .range = spline.last()};
  }
  const BuiltIn& row = *std::ranges::find_if(
      rows, [&](const BuiltIn& one) { return one.part == part && entry["potential"].is(one.name); });
  Potential potential = from_row(row, entry, scope, coordinate, hook);
  reject_undefined_constants(entry, potential.energy);
  return potential;
}

PairPotential read_pair_potential(const Setting& entry, const formula::Scope& constants, const formula::Scope& scope,
                                  const Expression& distance) {
  Potential potential = read_potential(entry, pair_part, scope, distance);
  const std::optional<Expression>& own_range = potential.range;
  const bool knows_range = own_range && own_range->is_constant();
  double cutoff =
      knows_range && !entry["cutoff"].is_given() ? (*own_range)->value : entry["cutoff"].positive(constants);
  if (knows_range && entry["file"].is_given() && cutoff > (*own_range)->value) {
    entry["cutoff"].fail(fmt::format("is beyond the table, which ends at r = {}", (*own_range)->value));
  }
  if (knows_range) cutoff = std::min(cutoff, (*own_range)->value);
  if (cutoff <= 0) entry.fail("has a range that is not positive");
  const Expression range = own_range ? Expression::call("min", {*own_range, cutoff}) : cutoff;
  if (entry["shift"].flag())
    potential.energy = potential.energy - formula::substitute(potential.energy, distance, range);
  return {std::move(potential), cutoff, range};
}

Expression never_negative(const Expression& temperature) {
  return temperature->varies_in_time ? Expression::call("max", {temperature, 0}) : temperature;
}

std::vector<scenario::Option> potential_options(int part) {
  using namespace scenario::declare;
  std::vector<std::string> names;
  for (const BuiltIn& row : rows) {
    if (row.part == part) names.push_back(row.name);
  }
  names.emplace_back("table");
  std::vector options{
      choice("potential", "One of the [potentials](#potentials), with its coefficients as further keys.", names)
          .instead_of("energy"),
      number("energy", fmt::format("Any formula of `{}`, in place of `potential`.", coordinate_names.at(part)))
          .instead_of("potential"),
      file("file", fmt::format("For `table`: a CSV with the columns `{}` and `energy`.", coordinate_names.at(part)))};
  for (const std::string& name : coefficients_of(part)) options.push_back(number(name, ""));
  return options;
}

std::string potentials_manual() {
  std::string text = "## Potentials\n\n| Part | Potential | Energy | Coefficients |\n|---|---|---|---|\n";
  for (const BuiltIn& row : rows) {
    std::vector<std::string> coefficients;
    for (const std::string& name : row.coefficients) {
      coefficients.push_back(row.defaults.contains(name)
                                 ? fmt::format("`{}` (`{}` if left out)", name, row.defaults.at(name))
                                 : "`" + name + "`");
    }
    text += fmt::format("| {} | `{}` | `{}`{} | {} |\n", part_names.at(row.part), row.name, row.energy,
                        row.range.empty() ? "" : " up to `" + row.range + "`", join(coefficients));
  }
  return text;
}

}  // namespace sim::particles
