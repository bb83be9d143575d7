#pragma once

#include <array>
#include <string>
#include <vector>

#include "device/program.hpp"
#include "formula/emitter.hpp"
#include "formula/scope.hpp"
#include "parallel/share.hpp"

namespace sim::sets {

struct WeightedElement {
  Int64 number;
  double weight;
};

// The numbered things that an engine steps, as they are during one stage.
class Elements {
 public:
  Elements() = default;
  Elements(const Elements&) = delete;
  Elements& operator=(const Elements&) = delete;
  virtual ~Elements() = default;

  // This rank's own, which kernels number from 0.
  [[nodiscard]] virtual Int64 count() const = 0;
  // Where those lie among all ranks'. An engine that can be split must say. It may be collective.
  [[nodiscard]] virtual parallel::Share share() const { return {count(), {0, count()}}; }
  // Adds what a formula can read of one element, and keys its draws.
  virtual void define_variables(formula::Scope& scope) const = 0;

  // Adds the type `Element`, which has `Arguments` and is built from (arguments, numbers, element's number).
  virtual void declare(Program& program, formula::Emitter& emitter) const = 0;
  // The bytes of `Element::Arguments` for the present state.
  [[nodiscard]] virtual std::vector<std::byte> arguments() const = 0;

  // The elements that interpolate to a point, as numbered among all ranks'. Empty if it is out of reach.
  [[nodiscard]] virtual std::vector<WeightedElement> around(const std::vector<double>& /*point*/) const { return {}; }
};

// The elements for which a condition holds.
struct Set {
  std::string name;
  const Elements* elements;
  formula::Expression membership;
};

// Throws an InputError unless just one set has the name.
const Set& find_set(const std::vector<Set>& sets, std::string_view name, const Position& position);

}  // namespace sim::sets
