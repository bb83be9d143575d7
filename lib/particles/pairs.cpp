#include "particles/pairs.hpp"

#include <fmt/core.h>

#include <cmath>

#include "formula/derivative.hpp"
#include "formula/powers.hpp"
#include "formula/rewrite.hpp"
#include "particles/potentials.hpp"
#include "particles/rules.hpp"

namespace sim::particles {
namespace {

using scenario::Setting;

const Expression& distance() {
  static const Expression shared = Expression::variable("distance", 0);
  return shared;
}

Expression square() { return Expression::variable("element.square"); }

// An entry as one of its two particles sees it.
class Side {
 public:
  Side(const scenario::Stage& stage, std::size_t stage_number, const Properties& properties, const Setting& entry,
       Array<int, 2> types, bool is_second)
      : dt_(stage.dt()) {
    if (entry["potential"].is_given() && entry["potential"].is("dpd") && !stage["time"]["dt"].is_given())
      stage["time"]["dt"].fail("is missing; the noise of dpd depends on it");
    const formula::Scope timed = stage.timed_scope(stage.dt());
    formula::Scope scope(&timed);
    scope.set_draws(std::nullopt);
    for (int property = 0; property < property_count; ++property) {
      for (const int member : {0, 1}) {
        const bool is_own = (member == 1) == is_second;
        const std::optional<double> known = properties.of_type(stage_number, property, types[member]);
        const Expression read =
            Expression::variable(fmt::format("element.{}({})", is_own ? "own" : "other", properties.column(property)),
                                 1 + 2 * property + (is_own ? 0 : 1));
        scope.define(fmt::format("{}_{}", property_names.at(property), "ij"[member]), "the pair's own",
                     known ? *known : read);
      }
    }
    pair_ = read_pair_potential(entry, stage.constants(), scope, distance());
  }

  [[nodiscard]] const PairPotential& pair() const { return pair_; }

  // Tries some distances, properties and times, since a formula can be symmetric without looking it.
  [[nodiscard]] bool agrees_with(const Side& other) const {
    const auto agree = [&](const Expression& a, const Expression& b) {
      if (a.same_as(b)) return true;
      for (Int64 step = 0; step < (a->varies_in_time ? 1'000'000'000 : 1); step = 3 * step + 1) {
        for (const double share : {0.03, 0.11, 0.19, 0.31, 0.47, 0.62, 0.77, 0.93}) {
          const std::array<double, 1 + 2 * property_count> values{share * pair_.cutoff, 1.3, 0.7, 0.43 * pair_.cutoff,
                                                                  0.29 * pair_.cutoff,  0.9, -1.7};
          const formula::Context trial{.step = static_cast<double>(step), .variables = values};
          const double first = a.evaluate(trial);
          const double second = b.evaluate(trial);
          if (std::abs(first - second) > 1e-9 * std::abs(first) || std::isnan(first) != std::isnan(second))
            return false;
        }
      }
      return true;
    };
    const Potential& own = pair_.potential;
    const Potential& theirs = other.pair_.potential;
    const auto agree_on = [&](const char* name) { return agree(own.coefficient(name), theirs.coefficient(name)); };
    return agree(own.energy, theirs.energy) && agree(pair_.range, other.pair_.range) &&
           (!own.is_dissipative || (agree_on("gamma") && agree_on("temperature")));
  }

  [[nodiscard]] Rule rule() const {
    const Potential& potential = pair_.potential;
    const Expression conservative = -formula::derivative(potential.energy, distance()) / distance();
    const Expression push = potential.is_dissipative ? conservative + thermostat() : conservative;
    return {formula::in_terms_of_square({push, conservative, potential.energy}, distance(), square()),
            pair_.range * pair_.range};
  }

 private:
  // Groot and Warren's friction and noise, over the distance. The noise is uniform, with variance 1/12.
  [[nodiscard]] Expression thermostat() const {
    const Expression& gamma = pair_.potential.coefficient("gamma");
    const Expression weight = 1 / distance() - 1 / pair_.cutoff;
    const Expression strength =
        Expression::call("sqrt", {24 / dt_ * gamma * never_negative(pair_.potential.coefficient("temperature"))});
    return weight * (strength * Expression::variable("element.noise()") -
                     weight * (gamma * Expression::variable("element.parting()")));
  }

  double dt_;
  PairPotential pair_{};
};

void check_cutoff(const Setting& entry, double cutoff, const scenario::Box& box) {
  for (int axis = 0; axis < box.dimensions; ++axis) {
    if (!box.periodic.at(axis) || cutoff <= box.size.at(axis) / 2 * (1 + 1e-12)) continue;
    entry["cutoff"].fail(
        fmt::format("is {:.6g}, which is more than half of the box's {:.6g} along {}, so a particle would meet two "
                    "images of another. Use a shorter cutoff or a larger box.",
                    cutoff, box.size.at(axis), scenario::axis_names.at(axis)));
  }
}

void check_thermostat(const Setting& entry, const Potential& potential) {
  for (const char* name : {"gamma", "temperature"}) {
    const Expression& value = potential.coefficient(name);
    if (!value->varies_by_element && value.evaluate() < 0) entry[name].fail("cannot be negative");
  }
}

Array<int, 2> read_couple(const Setting& types, const Configuration& configuration) {
  const std::vector<Setting> names = types.items();
  if (names.size() != 2) types.fail("needs two types, as in [A, B] or [A, A]");
  return {find_named(names[0], configuration.type_names, "type"),
          find_named(names[1], configuration.type_names, "type")};
}

}  // namespace

Search read_search(const scenario::Stage& stage, const Configuration& configuration, const Setting& rule,
                   const char* distance) {
  return {read_couple(rule["types"], configuration), rule[distance].positive(stage.constants())};
}

Pairs::Pairs(const scenario::Stage& stage, std::size_t stage_number, const Configuration& configuration,
             const Properties& properties)
    : type_count_(configuration.type_names.size()) {
  cutoffs.resize(type_count_ * type_count_);
  entries.resize(cutoffs.size());
  std::vector<Rule> rules;
  std::vector<std::vector<std::size_t>> cases(cutoffs.size());
  std::vector<bool> has_noise(cutoffs.size());
  for (const Setting& entry : stage["particles"]["pairs"].items()) {
    const Array<int, 2> types = read_couple(entry["types"], configuration);
    const Side first(stage, stage_number, properties, entry, types, false);
    const Side second(stage, stage_number, properties, entry, types, true);
    const bool is_symmetric = first.agrees_with(second);
    if (types[0] == types[1] && !is_symmetric)
      entry.fail("must give the same force when _i and _j are swapped, since both are of one type");
    const auto& [potential, cutoff, range] = first.pair();
    check_cutoff(entry, cutoff, *configuration.box);
    shortest = rules.empty() ? cutoff : std::min(shortest, cutoff);
    longest = std::max(longest, cutoff);
    if (potential.is_dissipative) {
      check_thermostat(entry, potential);
      temperature = potential.coefficient("temperature");
    }

    for (int side = 0; side < (types[0] == types[1] ? 1 : 2); ++side) {
      if (side == 0 || !is_symmetric) rules.push_back((side == 0 ? first : second).rule());
      const std::size_t number = types[side] * type_count_ + types[1 - side];
      if (potential.is_dissipative && has_noise[number]) entry.fail("is a second dpd between the same types; keep one");
      has_noise[number] = has_noise[number] || potential.is_dissipative;
      cases[number].push_back(rules.size() - 1);
      cutoffs[number] = std::max(cutoffs[number], cutoff);
      entries[number] += (entries[number].empty() ? "" : " and ") + entry.path();
    }
  }
  law = sum_rules(rules, cases, Expression::variable("element.types()"), square());
  for (const int part : term_parts) {
    if (stage["particles"]["exclude"].is(part_names.at(part))) excluded_up_to = part;
  }
  force_range = longest;
  if (!excludes()) stretch_to_searches(stage, configuration);
}

// Lists that are somewhat longer cost less than a search through the bins at every step.
void Pairs::stretch_to_searches(const scenario::Stage& stage, const Configuration& configuration) {
  constexpr double most_stretch = 1.3;
  std::vector<Search> searches;
  for (const Setting& kind : stage["particles"]["bonds"].items()) {
    if (kind["form"].is_given()) searches.push_back(read_search(stage, configuration, kind["form"], "within"));
  }
  for (const Setting& species : stage["particles"]["species"].items()) {
    for (const Setting& flux : species["fluxes"].items())
      searches.push_back(read_search(stage, configuration, flux, "cutoff"));
  }
  std::erase_if(searches, [&](const Search& search) { return search.reach > most_stretch * cutoff(search.types); });
  for (const auto& [types, reach] : searches) {
    cutoffs[types[0] * type_count_ + types[1]] = cutoffs[types[1] * type_count_ + types[0]] =
        std::max(cutoff(types), reach);
    longest = std::max(longest, reach);
  }
}

}  // namespace sim::particles
