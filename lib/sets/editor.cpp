#include "sets/editor.hpp"

#include <fmt/core.h>

#include <limits>

#include "sets/engine.hpp"
#include "sets/kernels/edit.hpp"

namespace sim::sets {

using formula::Expression;

std::unique_ptr<Editor> Engine::editor(std::size_t /*stage*/, const KernelSettings& /*kernel*/,
                                       const std::vector<Set>& /*sets*/) {
  return nullptr;
}

std::map<std::string, Writable> Editor::writable_fields(const UserFields& fields) {
  std::map<std::string, Writable> all;
  for (std::size_t i = 0; i < fields.names().size(); ++i)
    all[fields.names()[i]] = {fmt::format("field({}) = value", i)};
  return all;
}

bool Editor::changes_more_than(const UserFields& fields, const formula::Procedure& procedure) {
  return std::ranges::any_of(procedure.results, [&](const auto& result) {
    return !result.name.ends_with("()") && std::ranges::count(fields.names(), result.name) == 0;
  });
}

Writable Editor::positive(std::string setter, bool may_be_zero) {
  const auto checked = [may_be_zero](const Expression& /*before*/, const Expression& after) {
    return choose(Expression::call(may_be_zero ? ">=" : ">", {after, 0}), after,
                  std::numeric_limits<double>::quiet_NaN());
  };
  return {std::move(setter), checked, may_be_zero ? "finite, and not negative" : "finite and positive"};
}

KernelPass::KernelPass(const KernelSettings& settings, const scenario::Stage& stage, const std::vector<Set>& sets,
                       std::unique_ptr<Editor> editor, Device& device)
    : device_(device),
      editor_(std::move(editor)),
      writable_(editor_->writable()),
      set_name_(sets.front().name),
      elements_(*sets.front().elements),
      every_(settings.every),
      threads_(settings.threads),
      seed_(static_cast<UInt32>(stage.seed())) {
  const formula::Scope timed = stage.timed_scope(stage.dt());
  formula::Scope own(&timed);
  formula::Scope others;
  for (formula::Scope* scope : {&own, &others}) sets.front().elements->define_variables(*scope);
  formula::Abilities abilities{.set_name = set_name_, .others = &others};
  for (const auto& [name, writable] : writable_) {
    abilities.can_stop |= name == "stop()";
    if (!name.ends_with("()")) abilities.writable.push_back(name);
  }
  editor_->extend(abilities, own, others);
  procedure_ = settings.bind(own, abilities);
  if (is_idle()) return;
  editor_->expect(procedure_);
  takes_two_passes_ = procedure_.others > 0 || editor_->derives_from_others(procedure_);

  Expression membership = sets.front().membership;
  for (const Set& set : std::span(sets).subspan(1)) membership = Expression::call("or", {membership, set.membership});
  emit(Expression::call("and", {membership, editor_->is_live()}));
  require_room(emitter_, settings.setting["code"].position());
}

void KernelPass::emit(const Expression& membership) {
  editor_->declare(program_, emitter_);
  std::vector<Expression> values;
  std::string functions = emitter_.function("is_member", {membership});
  for (const auto& [name, position, before, after] : procedure_.results) {
    const Writable& writable = writable_.at(name);
    functions += fmt::format("  static void set(Index<{}>, Subject& element, double value) {{ element.{}; }}\n",
                             values.size() / 3, writable.setter);
    values.insert(values.end(), {before, after, writable.converted ? writable.converted(before, after) : after});
  }
  functions += emitter_.function("run", procedure_, values);
  program_.code += fmt::format("struct Code {{\n  static constexpr int results = {}, number_count = {};\n{}}};\n",
                               procedure_.results.size(), emitter_.count(), functions);
  for (const std::string pass : takes_two_passes_ ? std::vector{"propose", "apply"} : std::vector{"whole"})
    program_.entries.push_back({pass, fmt::format("sets::Edit<Subject, Code, sets::EditPass::{}>", pass), threads_});
}

void KernelPass::load() {
  kernels_.clear();
  for (const Program::Entry& entry : program_.entries) kernels_.push_back(device_.kernel(program_, entry.name));
}

void KernelPass::run(Int64 step, const Buffer& scratch) {
  const Int64 count = elements_.count();
  const Int64 most = device_.target().backend == Backend::cuda ? most_blocks : Int64{8} * device_.workers();
  const EditArguments arguments{
      scratch.data<double>() + 1, count, step, scratch.data<UInt64>(), {seed_, procedure_.first_site}};
  Launch launch{{std::clamp<Int64>(divide_up<Int64>(count, threads_), 1, most), threads_}, bytes_of(arguments), {}};
  std::ranges::copy(editor_->begin(), std::back_inserter(launch.arguments));
  emitter_.append_numbers<double>(launch.numbers, static_cast<double>(step));
  for (const Kernel& kernel : kernels_) kernel.queue(launch);
  UInt64 fault = 0;
  device_.download(std::as_writable_bytes(std::span(&fault, 1)), arguments.fault);
  // A rank whose elements are sound leaves any wait in finish() once another has thrown.
  if (fault == 0) return editor_->finish();

  const formula::Procedure::Result& result = procedure_.results[Fault::result(fault)];
  throw RunError(
      InputError(result.position,
                 fmt::format("at step {}, this kernel gives element {} of '{}' a value of '{}' that is not {}", step,
                             Fault::id(fault), set_name_, result.name, writable_.at(result.name).requirement))
          .what());
}

}  // namespace sim::sets
