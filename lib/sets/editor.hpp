#pragma once

#include <map>

#include "sets/kernel_settings.hpp"
#include "sets/user_fields.hpp"

namespace sim::sets {

// A variable that a kernel may assign.
struct Writable {
  using Conversion =
      std::function<formula::Expression(const formula::Expression& before, const formula::Expression& after)>;

  std::string setter;  // a call of a member of `element`, which is given `value`
  // What `value` is, if not the variable's new value. NaN refuses that.
  Conversion converted;
  std::string requirement = "a finite number";
};

// How one kernel of one stage gets at an engine's elements.
class Editor {
 public:
  Editor() = default;
  Editor(const Editor&) = delete;
  Editor& operator=(const Editor&) = delete;
  virtual ~Editor() = default;

  // Adds the type `Subject`. It is like an `Element`, with `identity()` for its draws, the setters, and `finish()`.
  virtual void declare(Program& program, formula::Emitter& emitter) const = 0;
  // By name. Actions are listed too, as in "stop()".
  [[nodiscard]] virtual std::map<std::string, Writable> writable() const = 0;
  // Adds what the code may do beyond that, the names that only it has, and those that only other elements have.
  virtual void extend(formula::Abilities& /*abilities*/, formula::Scope& /*own*/, formula::Scope& /*others*/) const {}
  // Which of the elements that are in the kernel's sets it runs for.
  [[nodiscard]] virtual formula::Expression is_live() const { return {1, formula::Type::condition}; }
  // Whether it reads a variable that is worked out from other elements.
  [[nodiscard]] virtual bool derives_from_others(const formula::Procedure& /*procedure*/) const { return false; }
  // Comes once, before any run.
  virtual void expect(const formula::Procedure& procedure) = 0;

  // Returns the bytes of `Subject::Arguments`.
  virtual std::vector<std::byte> begin() = 0;
  // Brings the engine in line with the changes.
  virtual void finish() = 0;

 protected:
  static std::map<std::string, Writable> writable_fields(const UserFields& fields);
  // Whether it assigns any variable but these fields.
  static bool changes_more_than(const UserFields& fields, const formula::Procedure& procedure);
  // For a variable that must be positive, or with `may_be_zero`, not negative.
  static Writable positive(std::string setter, bool may_be_zero);
};

// One of `kernels`, over some elements of an engine during one stage.
class KernelPass {
 public:
  // All `sets` have the same elements.
  KernelPass(const KernelSettings& settings, const scenario::Stage& stage, const std::vector<Set>& sets,
             std::unique_ptr<Editor> editor, Device& device);

  [[nodiscard]] bool is_idle() const { return procedure_.results.empty(); }
  [[nodiscard]] Int64 every() const { return every_; }
  [[nodiscard]] const Program& program() const { return program_; }
  // Of the scratch buffer that it needs.
  [[nodiscard]] std::size_t memory() const {
    return (1 + (takes_two_passes_ ? procedure_.results.size() * elements_.count() : 0)) * sizeof(double);
  }

  void load();
  // The first word of `scratch` must be 0. Throws a RunError if a value is not allowed.
  void run(Int64 step, const Buffer& scratch);

 private:
  void emit(const formula::Expression& membership);

  Device& device_;
  std::unique_ptr<Editor> editor_;
  std::map<std::string, Writable> writable_;
  std::string set_name_;
  const Elements& elements_;
  Int64 every_;
  int threads_;
  UInt32 seed_;
  formula::Procedure procedure_;
  formula::Emitter emitter_;
  Program program_{.name = "kernel", .headers = {"sets/kernels/edit.hpp"}};
  bool takes_two_passes_ = false;
  std::vector<Kernel> kernels_;
};

}  // namespace sim::sets
