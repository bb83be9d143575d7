#include "formula/rewrite.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>

namespace sim::formula {
namespace {

using Node = Expression::Node;

class Merger {
 public:
  Merger(const std::vector<std::size_t>& choices, Expression index) : choices_(choices), index_(std::move(index)) {}

  Expression merged(const std::vector<Expression>& variants) {
    std::vector<const Node*> key(variants.size());
    std::ranges::transform(variants, key.begin(), &Expression::node);
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    return known_[key] = variants[0].is_constant() ? merge_constants(variants) : merge_arguments(variants);
  }

 private:
  [[nodiscard]] Expression merge_constants(const std::vector<Expression>& variants) const {
    const auto bits = [](const Expression& constant) { return std::bit_cast<std::uint64_t>(constant->value); };
    if (std::ranges::count(variants, bits(variants[0]), bits) == std::ssize(variants)) return variants[0];
    const auto table = std::make_shared<std::vector<double>>();
    for (const std::size_t choice : choices_) table->push_back(variants[choice]->value);
    const Expression value = Expression::lookup(table, index_);
    return variants[0]->type == Type::condition ? Expression::call("!=", {value, 0}) : value;
  }

  Expression merge_arguments(const std::vector<Expression>& variants) {
    if (variants[0]->arguments.empty()) return variants[0];
    std::vector<Expression> arguments;
    for (std::size_t i = 0; i < variants[0]->arguments.size(); ++i) {
      std::vector<Expression> alike;
      for (const Expression& variant : variants) alike.push_back(variant->arguments[i]);
      arguments.push_back(merged(alike));
    }
    return variants[0].with_arguments(arguments);
  }

  const std::vector<std::size_t>& choices_;
  Expression index_;
  std::map<std::vector<const Node*>, Expression> known_;
};

}  // namespace

Expression substitute(const Expression& formula,
                      const std::function<std::optional<Expression>(const Expression&)>& replacement) {
  std::map<const Node*, Expression> known;
  const std::function<Expression(const Expression&)> visit = [&](const Expression& part) {
    if (const auto found = known.find(part.node()); found != known.end()) return found->second;
    if (const std::optional<Expression> replaced = replacement(part)) return known[part.node()] = *replaced;
    std::vector<Expression> arguments;
    for (const Expression& argument : part->arguments) arguments.push_back(visit(argument));
    const bool is_unchanged = std::ranges::equal(arguments, part->arguments, {}, &Expression::node, &Expression::node);
    return known[part.node()] = is_unchanged ? part : part.with_arguments(arguments);
  };
  return visit(formula);
}

Expression substitute(const Expression& formula, const Expression& part, const Expression& replacement) {
  return substitute(formula, [&](const Expression& found) {
    return found.same_as(part) ? std::optional(replacement) : std::nullopt;
  });
}

bool mentions(const Expression& formula, const Expression& part) {
  return substitute(formula, part, 0).node() != formula.node();
}

bool reads(const Expression& formula, std::string_view code) {
  const auto erased = [&](const Expression& part) {
    return part->code.contains(code) ? std::optional<Expression>(0) : std::nullopt;
  };
  return substitute(formula, erased).node() != formula.node();
}

bool calls_library(const Expression& formula) {
  const auto erased = [](const Expression& part) {
    const Function* function = part->varies_by_element ? part->function : nullptr;
    return function != nullptr && function->code.empty() && function->name != "sqrt" ? std::optional<Expression>(0)
                                                                                     : std::nullopt;
  };
  return substitute(formula, erased).node() != formula.node();
}

bool same_shape(const Expression& a, const Expression& b) {
  if (a.is_constant() || b.is_constant()) return a.is_constant() && b.is_constant();
  if (a->arguments.empty()) return a.same_as(b);
  return a->function == b->function && a->table == b->table &&
         std::ranges::equal(a->arguments, b->arguments, same_shape);
}

Expression merge(const std::vector<Expression>& variants, const std::vector<std::size_t>& choices,
                 const Expression& index) {
  return Merger(choices, index).merged(variants);
}

}  // namespace sim::formula
