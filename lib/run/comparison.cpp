#include "run/comparison.hpp"

namespace sim::run {

scenario::Option compare_options() {
  using namespace scenario::declare;
  return section(
             "compare", "How closely `sim test --baseline` holds the run to its [baseline](batch.md#comparing-runs).",
             {number("tolerance", "As a share of the largest magnitude in each dataset or column.").defaults_to("0"),
              number("absolute", "Allowed on top of that, for values that should be 0.").defaults_to("0"),
              list("only", "Files, datasets or columns to compare, in place of all.", text("", ""))})
      .fixed();
}

Comparison read_comparison(const scenario::Stage& stage) {
  const auto read = [&](const scenario::Setting& allowance) {
    const double value = allowance.number(stage.constants());
    if (value < 0) allowance.fail("cannot be negative");
    return value;
  };
  Comparison comparison{read(stage["compare"]["tolerance"]), read(stage["compare"]["absolute"])};
  for (const scenario::Setting& name : stage["compare"]["only"].items()) comparison.only.push_back(name.text());
  return comparison;
}

}  // namespace sim::run
