#include "particles/rules.hpp"

#include <algorithm>
#include <map>

#include "formula/rewrite.hpp"

namespace sim::particles {
namespace {

// Rules of one shape, of which each case has at most one. The first stands for none.
struct Family {
  std::vector<Rule> variants;
  std::map<std::size_t, std::size_t> variant_of_rule;
  std::vector<std::size_t> choices;

  [[nodiscard]] bool suits(const Rule& rule) const {
    return std::ranges::equal(rule.values, variants[1].values, formula::same_shape) &&
           formula::same_shape(rule.limit, variants[1].limit);
  }
};

std::vector<Family> find_families(const std::vector<Rule>& rules, const std::vector<std::vector<std::size_t>>& cases) {
  std::vector<Family> families;
  for (std::size_t number = 0; number < cases.size(); ++number) {
    for (const std::size_t rule : cases[number]) {
      auto family = std::ranges::find_if(families, [&](const Family& known) {
        return known.choices[number] == 0 && (known.variant_of_rule.contains(rule) || known.suits(rules[rule]));
      });
      if (family == families.end())
        family = families.insert(family, {{rules[rule]}, {}, std::vector<std::size_t>(cases.size())});
      const auto [known, is_new] = family->variant_of_rule.emplace(rule, family->variants.size());
      if (is_new) family->variants.push_back(rules[rule]);
      family->choices[number] = known->second;
    }
  }
  return families;
}

Expression merged(const Family& family, const Expression& index, const std::function<Expression(const Rule&)>& part) {
  std::vector<Expression> variants(family.variants.size());
  std::ranges::transform(family.variants, variants.begin(), part);
  return formula::merge(variants, family.choices, index);
}

Expression limit_of(const Family& family, const Expression& index) {
  const bool covers_all = !std::ranges::contains(family.choices, 0);
  const bool is_constant = family.variants[0].limit.is_constant();
  Expression limit = merged(family, index, [&](const Rule& rule) {
    return is_constant && !covers_all && &rule == family.variants.data() ? 0 : rule.limit;
  });
  if (is_constant || covers_all) return limit;
  return limit * merged(family, index, [&](const Rule& rule) { return &rule == family.variants.data() ? 0 : 1; });
}

}  // namespace

std::vector<Expression> sum_rules(const std::vector<Rule>& rules, const std::vector<std::vector<std::size_t>>& cases,
                                  const Expression& index, const Expression& measure) {
  std::vector<Expression> sums;
  for (const Family& family : find_families(rules, cases)) {
    const Expression holds = Expression::call("<", {measure, limit_of(family, index)});
    for (std::size_t i = 0; i < family.variants[0].values.size(); ++i) {
      Expression value = merged(family, index, [i](const Rule& rule) { return rule.values[i]; });
      if (!holds.is_constant()) value = choose(holds, value, 0);
      if (i == sums.size()) {
        sums.push_back(value);
      } else {
        sums[i] = sums[i] + value;
      }
    }
  }
  return sums;
}

}  // namespace sim::particles
