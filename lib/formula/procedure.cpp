#include "formula/procedure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/text.hpp"
#include "formula/binder.hpp"
#include "formula/bounds.hpp"
#include "formula/rewrite.hpp"

namespace sim::formula {
namespace {

using Kind = Statement::Kind;
using Written = StatementSyntax;

Expression local(int slot) { return Expression::variable(fmt::format("local[{}]", slot), first_local_slot + slot); }

// Local 0 counts the turns of all loops, so that each turn draws anew.
constexpr int turn_slot = 0;

Expression of_other(const Expression& value, int other) {
  return substitute(value, [&](const Expression& part) -> std::optional<Expression> {
    if (part->kind != Expression::Kind::variable) return std::nullopt;
    return Expression::variable(fmt::format("other{}{}", other, part->code.substr(part->code.find('.'))));
  });
}

class ProcedureBinder {
 public:
  ProcedureBinder(std::string_view place, const Abilities& abilities)
      : abilities_(abilities),
        binder_(place, [this](const Syntax& call, const Scope& scope, Binder&) { return bind_call(call, scope); }),
        procedure_{.first_site = first_site(place)} {}

  Procedure bind(const std::vector<Written>& code, const Scope& outer) {
    Scope scope(&outer);
    scope.set_draws(DrawKey{.source = [this] { return draw(Kind::draw_uniform); }});
    assigned_ = assigned_names(code);
    for (const Syntax& name : assigned_) {
      if (!std::ranges::contains(abilities_.writable, name.name)) continue;
      const Expression before = outer.look_up(name.name, name.position);
      Expression own = store(before);
      procedure_.results.push_back({name.name, name.position, before, own});
      scope.define(name.name, {"the element's own", [own](const Position&) { return own; }, false, true});
      variables_[name.name] = own;
    }
    bind_statements(code, scope);
    return procedure_;
  }

 private:
  void bind_statements(const std::vector<Written>& code, const Scope& outer) {
    Scope scope(&outer);
    const std::map<std::string, Expression> outer_variables = variables_;
    for (const Written& written : code) {
      if (written.kind == Written::Kind::let) bind_let(written, scope);
      if (written.kind == Written::Kind::assign) bind_assignment(written, scope);
      if (written.kind == Written::Kind::loop) bind_loop(written, scope);
      if (written.kind == Written::Kind::call) bind_action(written.subject);
      if (written.kind != Written::Kind::branch) continue;
      Statement branch{Kind::branch, 0, {binder_.bind_condition(written.subject, scope)}};
      bind_block(written.body, scope, branch.body);
      bind_block(written.otherwise, scope, branch.otherwise);
      block_->push_back(std::move(branch));
    }
    variables_ = outer_variables;
  }

  void bind_block(const std::vector<Written>& code, const Scope& scope, std::vector<Statement>& block) {
    std::vector<Statement>* outer = std::exchange(block_, &block);
    bind_statements(code, scope);
    block_ = outer;
  }

  void bind_let(const Written& let, Scope& scope) {
    Expression value = binder_.bind(let.values[0], scope);
    const bool is_changed = std::ranges::contains(assigned_, let.subject.name, &Syntax::name);
    if (is_changed || !value.is_constant()) {
      const Expression own = store(value);
      if (!is_changed) bounds_[own->slot] = bounds_of(value.as_number(), bounds_);
      value = value->type == Type::condition ? Expression::call("!=", {own, 0}) : own;
      variables_[let.subject.name] = value;
    }
    define_new(let.subject, value, scope);
  }

  void bind_assignment(const Written& assignment, const Scope& scope) {
    const Syntax& name = assignment.subject;
    if (!variables_.contains(name.name)) {
      const std::vector<std::string> names = scope.names();
      const std::vector<std::string>& writable = abilities_.writable;
      const std::string advice =
          writable.empty() ? ""
                           : fmt::format(" A kernel over '{}' can assign: {}.", abilities_.set_name, join(writable));
      if (std::ranges::contains(names, name.name))
        throw InputError(name.position, fmt::format("'{}' is read-only.{}", name.name, advice));
      throw InputError(name.position,
                       fmt::format("unknown name '{0}'. Write 'let {0} = ...' for a new one.{1}", name.name, advice));
    }
    const Expression target = variables_.at(name.name);
    const bool is_condition = target->type == Type::condition;
    const Expression value =
        is_condition ? binder_.bind_condition(assignment.values[0], scope) : binder_.bind(assignment.values[0], scope);
    assign(is_condition ? target->arguments[0] : target, value);
  }

  void bind_loop(const Written& written, const Scope& outer) {
    Scope scope(&outer);
    const double turns_before = turns_;
    Statement loop = written.values.size() == 2 ? begin_count(written, scope) : begin_neighbours(written, scope);
    if (turns_ > most_turns) {
      throw InputError(written.values.back().position,
                       fmt::format("this could take {:.3g} turns, with the loops around it; the most is {:.0g}", turns_,
                                   most_turns));
    }
    loop.body.push_back({Kind::assign, turn_slot, {local(turn_slot) + 1}});
    const int sites_before = sites_;
    bind_block(written.body, scope, loop.body);
    turns_ = turns_before;
    if (loop.kind == Kind::neighbours && sites_ > sites_before) return add_turning_by_id(std::move(loop), written);
    block_->push_back(std::move(loop));
  }

  // Neighbours come in an order that follows the ranks and the device, so their draws go by their ids. The factors are
  // odd and far from each other's multiples, which keeps the turns of nested loops apart.
  void add_turning_by_id(Statement loop, const Written& written) {
    const Expression before = store(local(turn_slot));
    const Expression id = of_other(abilities_.others->look_up("id", written.subject.position), loop.slot);
    loop.body.front().values = {Expression::call("%", {1664525 * before + 1327217 * id, 0x1p30})};
    block_->push_back(std::move(loop));
    assign(local(turn_slot), before + 1);
  }

  Statement begin_count(const Written& written, Scope& scope) {
    // Beyond this, adding 1 would not move the counter.
    constexpr double largest = 0x1p52;
    Statement loop{Kind::count, procedure_.locals++};
    for (const Syntax& end : written.values) loop.values.push_back(whole_if_constant(end, scope));
    const Bounds first = bounds_of(loop.values[0], bounds_);
    const Bounds end = bounds_of(loop.values[1], bounds_);
    if (first.low < -largest)
      throw InputError(written.values[0].position, "this loop has no bound; limit its start, as in max(n, 0)");
    if (end.high > largest)
      throw InputError(written.values[1].position, "this loop has no bound; limit its end, as in min(n, 100)");
    turns_ *= std::max(end.high - first.low, 1.0);
    const Expression counter = local(loop.slot);
    bounds_[counter->slot] = {first.low,
                              std::max(first.low, loop.values[0].is_constant() ? std::ceil(end.high) - 1 : end.high)};
    define_new(written.subject, counter, scope);
    return loop;
  }

  Statement begin_neighbours(const Written& written, Scope& scope) {
    constexpr double usual_neighbours = 100;
    const Syntax& call = written.values[0];
    if (call.kind != Syntax::Kind::call || (call.name != "neighbours" && call.name != "neighbors"))
      throw InputError(call.position, "expected a range, such as 0..n, or neighbours(distance)");
    if (abilities_.longest_reach == 0) throw InputError(call.position, "only a kernel over particles has neighbours()");
    require_arguments(call, 1);
    const Statement loop{Kind::neighbours, procedure_.others++, {binder_.bind(call.arguments[0], scope).as_number()}};
    const double reach = bounds_of(loop.values[0], bounds_).high;
    if (!std::isfinite(reach))
      throw InputError(call.arguments[0].position, "this distance has no bound; limit it, as in min(2*radius, 3)");
    if (reach <= 0 || reach > abilities_.longest_reach) {
      throw InputError(
          call.arguments[0].position,
          fmt::format("this distance must be positive, and at most half of a periodic box, but it is {:.6g}", reach));
    }
    procedure_.reach = std::max(procedure_.reach, reach);
    turns_ *= usual_neighbours;
    const std::vector<std::string> names = abilities_.others->names();
    require_new({.position = written.subject.position, .name = written.subject.name + ".id"}, scope);
    for (const std::string& name : names) {
      scope.define(written.subject.name + "." + name,
                   {"the neighbour's", [this, name, other = loop.slot](const Position& use) {
                      return of_other(abilities_.others->look_up(name, use), other);
                    }});
    }
    scope.explain(written.subject.name,
                  fmt::format("is a particle; name one of its variables, as in {}.r", written.subject.name));
    return loop;
  }

  void bind_action(const Syntax& call) {
    const std::string name = call.name + "()";
    if (name == "divide()" || name == "remove()") {
      if (!abilities_.can_divide) throw InputError(call.position, "only a kernel over particles can " + name);
    } else if (name != "stop()") {
      throw InputError(call.position,
                       fmt::format("{}(...) is not a statement; assign its value to something", call.name));
    } else if (!abilities_.can_stop) {
      throw InputError(call.position, "only a kernel over systems can stop()");
    }
    require_arguments(call, 0);
    if (!procedure_.assigns(name)) procedure_.results.push_back({name, call.position, 0, local(procedure_.locals++)});
    assign(std::ranges::find(procedure_.results, name, &Procedure::Result::name)->after, 1);
  }

  std::optional<Expression> bind_call(const Syntax& call, const Scope& scope) {
    if (call.name == ".") return bind_look(call.arguments[0], call.arguments[1], scope);
    if (call.name == "at") throw InputError(call.position, "say what to read there, as in at(1, 0, 0).ux");
    if (call.name == "neighbours") throw InputError(call.position, "write 'for other in neighbours(distance) { }'");
    if (call.name != "normal" || call.kind != Syntax::Kind::call) return std::nullopt;
    require_arguments(call, 2);
    const Expression mean = binder_.bind(call.arguments[0], scope);
    const Expression spread = binder_.bind(call.arguments[1], scope);
    return mean + spread * draw(Kind::draw_normal);
  }

  Expression bind_look(const Syntax& call, const Syntax& variable, const Scope& scope) {
    if (call.name != "at") throw InputError(variable.position, "only at(...) has variables to read with '.'");
    if (abilities_.axes == 0) throw InputError(call.position, "only a kernel over cells has at()");
    if (std::ssize(call.arguments) != abilities_.axes) require_arguments(call, 3);
    Statement look{Kind::look, procedure_.others++};
    for (const Syntax& argument : call.arguments) {
      const int reach = std::ssize(look.values) < abilities_.axes ? halo : 0;
      look.values.push_back(whole_if_constant(argument, scope));
      if (const Bounds shift = bounds_of(look.values.back(), bounds_); shift.low >= -reach && shift.high <= reach)
        continue;
      if (reach == 0) throw InputError(argument.position, "this index must be 0, since the box is 2-D");
      throw InputError(
          argument.position,
          fmt::format("this index can be past the halo: at() reaches from -{0} to {0} cells along each axis", halo));
    }
    look.values.resize(3);
    block_->push_back(look);
    return of_other(abilities_.others->look_up(variable.name, variable.position), look.slot);
  }

  Expression whole_if_constant(const Syntax& syntax, const Scope& scope) {
    Expression value = binder_.bind(syntax, scope).as_number();
    if (!value.is_constant()) return value;
    if (std::abs(value->value - std::round(value->value)) < 1e-9) return std::round(value->value);
    throw InputError(syntax.position,
                     fmt::format("this must be a whole number, but it is {}; use round(...)", value->value));
  }

  Expression draw(Kind kind) {
    const int slot = procedure_.locals++;
    block_->push_back({kind, slot, {local(turn_slot)}, sites_++});
    if (kind == Kind::draw_uniform) bounds_[first_local_slot + slot] = {0, 1};
    return local(slot);
  }

  void assign(const Expression& own, const Expression& value) {
    block_->push_back({Kind::assign, own->slot - first_local_slot, {value.as_number()}});
  }

  Expression store(const Expression& value) {
    Expression own = local(procedure_.locals++);
    assign(own, value);
    return own;
  }

  static void require_new(const Syntax& name, const Scope& scope) {
    if (!std::ranges::contains(scope.names(), name.name)) return;
    throw InputError(name.position, fmt::format("'{}' already means something here; choose another name",
                                                name.name.substr(0, name.name.find('.'))));
  }

  static void define_new(const Syntax& name, const Expression& value, Scope& scope) {
    require_new(name, scope);
    scope.define(name.name, "the kernel's own", value);
  }

  const Abilities& abilities_;
  Binder binder_;
  Procedure procedure_;
  std::vector<Statement>* block_ = &procedure_.statements;
  std::vector<Syntax> assigned_;
  std::map<std::string, Expression> variables_;  // those in scope that may be assigned
  std::map<int, Bounds> bounds_;
  double turns_ = 1;  // of the loops around the present statement
  int sites_ = 0;
};

bool any_reads(const std::vector<Statement>& statements, std::string_view code) {
  return std::ranges::any_of(statements, [&](const Statement& statement) {
    return std::ranges::any_of(statement.values, [&](const Expression& value) { return reads(value, code); }) ||
           any_reads(statement.body, code) || any_reads(statement.otherwise, code);
  });
}

}  // namespace

bool Procedure::assigns(std::string_view name) const { return std::ranges::contains(results, name, &Result::name); }

bool Procedure::reads(std::string_view code) const { return any_reads(statements, code); }

bool Procedure::reads_of_others(std::string_view member) const {
  // Only the names of others end in a digit.
  return std::ranges::any_of(std::string_view("0123456789"),
                             [&](char digit) { return reads(fmt::format("{}.{}", digit, member)); });
}

Procedure bind_procedure(const std::vector<StatementSyntax>& code, std::string_view place, const Scope& scope,
                         const Abilities& abilities) {
  return ProcedureBinder(place, abilities).bind(code, scope);
}

}  // namespace sim::formula
