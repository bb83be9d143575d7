#pragma once

#include <map>

#include "formula/binder.hpp"
#include "sets/passes.hpp"

namespace sim::sets {

// Gives meaning to reductions and probes. Evaluating the expressions that it returns measures the engines' present
// state. All that can be measured together share one pass over the elements.
class Measurements {
 public:
  Measurements(Device& device, std::vector<Set> sets) : device_(device), sets_(std::move(sets)) {}
  Measurements(const Measurements&) = delete;
  Measurements& operator=(const Measurements&) = delete;

  formula::Binder::Extension extension();
  // `operation` is sum, mean, min or max. All but a sum are NaN if no element meets the condition.
  formula::Expression reduce(std::string_view operation, const Elements& elements, const formula::Expression& value,
                             const formula::Expression& condition);

  // To be called once all formulas are bound.
  std::vector<Program> programs();

 private:
  using PassKey = std::pair<const Elements*, int>;

  formula::Expression bind_reduction(const formula::Syntax& syntax, const formula::Scope& scope,
                                     formula::Binder& binder);
  formula::Expression bind_probe(const formula::Syntax& syntax, const formula::Scope& scope, formula::Binder& binder);

  Device& device_;
  std::vector<Set> sets_;
  std::map<PassKey, ReductionPass> reductions_;
  std::map<PassKey, ProbePass> probes_;
};

}  // namespace sim::sets
