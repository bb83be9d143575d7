#include "sets/kernel_pass.hpp"

#include <fmt/core.h>

#include <utility>

#include "sets/kernels/edit.hpp"

namespace sim::sets {

using formula::Expression;

UInt64* FaultLog::next(Device& device, const KernelPass& pass, Int64 step) {
  constexpr std::size_t capacity = 512;
  if (std::exchange(device_, &device) == nullptr) reports_ = device.allocate(capacity * sizeof(UInt64));
  if (runs_.size() == capacity) check();
  runs_.push_back({&pass, step});
  return reports_.data<UInt64>() + runs_.size() - 1;
}

void FaultLog::check() {
  const std::vector<Run> runs = std::exchange(runs_, {});
  std::vector<UInt64> reports(runs.size());
  if (!runs.empty()) device_->download(std::as_writable_bytes(std::span(reports)), reports_.data());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (reports[i] != 0) runs[i].pass->reject(runs[i].step, reports[i]);
  }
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
  if (procedure_.results.empty()) return;
  editor_->expect(procedure_);

  Expression membership = sets.front().membership;
  for (const Set& set : std::span(sets).subspan(1)) membership = Expression::call("or", {membership, set.membership});
  emit(Expression::call("and", {membership, editor_->is_live()}));
  require_room(emitter_, settings.setting["code"].position());
  if (editor_->adopt(*this)) return;
  program_.code += fmt::format("struct Code {{\n{}}};\n", code_);
  for (const std::string pass : editor_->needs_two_passes() ? std::vector{"propose", "apply"} : std::vector{"whole"})
    program_.entries.push_back({pass, fmt::format("sets::Edit<Subject, Code, sets::EditPass::{}>", pass), threads_});
}

void KernelPass::emit(const Expression& membership) {
  editor_->declare(program_, emitter_);
  std::vector<Expression> values;
  std::string functions = emitter_.function("is_member", {membership});
  for (const auto& [name, position, before, after] : procedure_.results) {
    const Writable& writable = writable_.at(name);
    functions += fmt::format("  static void set(Index<{}>, auto& element, auto value) {{ element.{}; }}\n",
                             values.size() / 3, writable.setter);
    values.insert(values.end(), {before, after, writable.converted ? writable.converted(before, after) : after});
  }
  functions += emitter_.function("run", procedure_, values);
  code_ = fmt::format(
      "  static constexpr int results = {}, number_count = {};\n  static constexpr bool takes_all = {};\n{}",
      procedure_.results.size(), emitter_.count(), membership.is_constant() && !membership.is_zero(), functions);
}

std::size_t KernelPass::memory() const {
  constexpr std::size_t widest_vector = 64;
  if (!runs_alone() || !editor_->needs_two_passes()) return 0;
  return procedure_.results.size() * elements_.count() * sizeof(double) + widest_vector;
}

void KernelPass::load() {
  kernels_.clear();
  for (const Program::Entry& entry : program_.entries) kernels_.push_back(device_.kernel(program_, entry.name));
}

LaunchShape KernelPass::shape() const {
  const Int64 pieces = std::max<Int64>(divide_up<Int64>(elements_.count(), threads_), 1);
  if (device_.target().backend == Backend::cuda) return {std::min(pieces, most_blocks), threads_};
  // A core takes its pieces in a row, so that it finds their neighbours in its cache.
  const Int64 blocks = std::min(pieces, Int64{8} * device_.workers());
  return {blocks, threads_ * static_cast<int>(std::min<Int64>(divide_up(pieces, blocks), 1 << 20))};
}

void KernelPass::run(Int64 step, const Buffer& scratch, FaultLog& faults) {
  const EditArguments arguments{scratch.data<double>(), elements_.count(), step, faults.next(device_, *this, step),
                                key()};
  Launch launch{shape(), bytes_of(arguments), {}};
  launch.arguments.append_range(editor_->begin());
  emitter_.append_numbers<double>(launch.numbers, static_cast<double>(step));
  for (const Kernel& kernel : kernels_) kernel.queue(launch);
  // A rank whose elements are sound leaves any wait in finish() once another has thrown.
  if (!editor_->may_run_ahead()) faults.check();
  editor_->finish();
}

void KernelPass::reject(Int64 step, UInt64 fault) const {
  const formula::Procedure::Result& result = procedure_.results[Fault::result(fault)];
  throw RunError(
      InputError(result.position,
                 fmt::format("at step {}, this kernel gives element {} of '{}' a value of '{}' that is not {}", step,
                             Fault::id(fault), set_name_, result.name, writable_.at(result.name).requirement))
          .what());
}

}  // namespace sim::sets
