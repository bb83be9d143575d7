#pragma once

#include "sets/editor.hpp"

namespace sim::sets {

// Where the runs of kernels report values that are not allowed, so that the host need not wait for each.
class FaultLog {
 public:
  // For one run.
  UInt64* next(Device& device, const KernelPass& pass, Int64 step);
  // Throws a RunError for the first run that went wrong.
  void check();

 private:
  struct Run {
    const KernelPass* pass;
    Int64 step;
  };

  Device* device_ = nullptr;
  Buffer reports_;
  std::vector<Run> runs_;
};

// One of `kernels`, over some elements of an engine during one stage.
class KernelPass {
 public:
  // All `sets` have the same elements.
  KernelPass(const KernelSettings& settings, const scenario::Stage& stage, const std::vector<Set>& sets,
             std::unique_ptr<Editor> editor, Device& device);

  // Whether it needs runs of its own. One that assigns nothing does not, and nor does one that its engine has adopted.
  [[nodiscard]] bool runs_alone() const { return !program_.entries.empty(); }
  [[nodiscard]] Int64 every() const { return every_; }
  [[nodiscard]] const Program& program() const { return program_; }
  // Of the scratch buffer that it needs.
  [[nodiscard]] std::size_t memory() const;

  void load();
  void run(Int64 step, const Buffer& scratch, FaultLog& faults);

  // The body of the type that edit.hpp knows as `Code`.
  [[nodiscard]] const std::string& code() const { return code_; }
  [[nodiscard]] const formula::Emitter& emitter() const { return emitter_; }
  [[nodiscard]] Array<UInt32, 2> key() const { return {seed_, procedure_.first_site}; }
  // For what `Fault` has reported.
  [[noreturn]] void reject(Int64 step, UInt64 fault) const;

 private:
  void emit(const formula::Expression& membership);
  [[nodiscard]] LaunchShape shape() const;

  Device& device_;
  std::unique_ptr<Editor> editor_;
  std::map<std::string, Writable> writable_;
  std::string set_name_;
  const Elements& elements_;
  Int64 every_;
  int threads_;
  UInt32 seed_;
  formula::Procedure procedure_;
  formula::Emitter emitter_{editor_->arithmetic()};
  std::string code_;
  Program program_{.name = "kernel", .headers = {"sets/kernels/edit.hpp"}};
  std::vector<Kernel> kernels_;
};

}  // namespace sim::sets
