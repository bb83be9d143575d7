#include "scenario/setting.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/text.hpp"
#include "scenario/validation.hpp"

namespace sim::scenario {
namespace {

// A map is pointed at by its key, since its own position is that of its first entry.
const Position& position_of(const Node& node) {
  return node.kind == Node::Kind::map && node.key_position.source ? node.key_position : node.position;
}

}  // namespace

Setting Setting::operator[](std::string_view key) const {
  const Option* option = option_->child(key);
  if (option == nullptr) throw std::logic_error(fmt::format("{}.{} is not declared", path_, key));
  const Node* child = node_ != nullptr ? node_->find(key) : nullptr;
  return {child, option, extend_path(path_, std::string(key)), child != nullptr ? position_of(*child) : position_};
}

std::vector<Setting> Setting::items() const {
  std::vector<Setting> all;
  for (const Node& child : (node_ != nullptr ? *node_ : option_->fallback).children) {
    const std::string key = option_->kind == Option::Kind::list ? std::to_string(all.size()) : child.key;
    all.push_back(
        {&child, option_->child(key), extend_path(path_, key), node_ != nullptr ? position_of(child) : position_});
  }
  return all;
}

const Node& Setting::node() const {
  if (node_ != nullptr) return *node_;
  if (option_->fallback.kind == Node::Kind::null) fail("is missing. " + option_->doc);
  return option_->fallback;
}

bool Setting::is(std::string_view word) const { return equal_ignoring_case(text(), word); }

formula::Expression Setting::expression(const formula::Scope& scope, formula::Binder::Extension extension) const {
  const formula::Syntax syntax = formula::parse(text(), node().position);
  formula::Expression value = formula::Binder(path_, std::move(extension)).bind(syntax, scope).as_number();
  if (value.is_constant() && !std::isfinite(value->value))
    fail(fmt::format("must be finite, but it comes to {}", value->value));
  return value;
}

formula::Expression Setting::condition(const formula::Scope& scope, formula::Binder::Extension extension) const {
  return formula::Binder(path_, std::move(extension)).bind_condition(formula::parse(text(), node().position), scope);
}

double Setting::number(const formula::Scope& scope) const {
  const formula::Expression value = expression(scope);
  if (!value.is_constant()) fail("must be one fixed number");
  return value->value;
}

double Setting::positive(const formula::Scope& scope) const {
  const double value = number(scope);
  if (value <= 0) fail(fmt::format("must be positive, but it is {}", value));
  return value;
}

std::int64_t Setting::integer(const formula::Scope& scope, std::int64_t least, std::int64_t most) const {
  const double value = number(scope);
  const double whole = std::round(value);
  const double rounding_error = std::min(1e-9 * std::abs(value), 1e-3);
  if (std::abs(value - whole) > rounding_error)
    fail(fmt::format("must be a whole number, but it is {}; use round(...)", value));
  if (whole < static_cast<double>(least) || whole > static_cast<double>(most)) {
    fail(fmt::format("must be from {} to {}, but it is {}", least, most, value));
  }
  return static_cast<std::int64_t>(whole);
}

void Setting::fail(const std::string& message) const {
  throw InputError(position_, fmt::format("'{}' {}", path_, message));
}

void Setting::reject(const std::vector<std::string>& keys, const std::string& why) const {
  for (const std::string& key : keys) {
    if (const Setting given = (*this)[key]; given.is_given()) given.fail(why + "; remove it");
  }
}

}  // namespace sim::scenario
