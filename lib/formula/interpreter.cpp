#include <stdexcept>

#include "core/kernels/draws.hpp"
#include "formula/procedure.hpp"

namespace sim::formula {
namespace {

struct Interpreter {
  double step;
  std::vector<double> variables;
  Draws<double> draws;

  [[nodiscard]] double value(const Expression& formula) const { return formula.evaluate({step, variables}); }

  void run(const std::vector<Statement>& statements) {
    using Kind = Statement::Kind;
    for (const Statement& statement : statements) {
      if (statement.kind == Kind::look || statement.kind == Kind::neighbours)
        throw std::logic_error("the host sees one element at a time");
      double& local = variables[first_local_slot + statement.slot];
      const double first = value(statement.values[0]);
      if (statement.kind == Kind::assign) local = first;
      if (statement.kind == Kind::draw_uniform) local = draws.uniform(statement.site, first);
      if (statement.kind == Kind::draw_normal) local = draws.normal(statement.site, first);
      if (statement.kind == Kind::branch) run(first != 0 ? statement.body : statement.otherwise);
      if (statement.kind != Kind::count) continue;
      const double end = value(statement.values[1]);
      for (local = first; local < end; ++local) run(statement.body);
    }
  }
};

}  // namespace

std::vector<double> evaluate(const Procedure& procedure, const Context& context, std::uint32_t seed, std::int64_t id) {
  Interpreter interpreter{context.step,
                          {context.variables.begin(), context.variables.end()},
                          {{seed, procedure.first_site}, id, static_cast<Int64>(context.step)}};
  interpreter.variables.resize(first_local_slot + procedure.locals);
  interpreter.run(procedure.statements);
  std::vector<double> values;
  for (const Procedure::Result& result : procedure.results) values.push_back(interpreter.value(result.after));
  return values;
}

}  // namespace sim::formula
