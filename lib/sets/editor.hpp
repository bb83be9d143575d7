#pragma once

#include <map>

#include "sets/kernel_settings.hpp"
#include "sets/user_fields.hpp"

namespace sim::sets {

class KernelPass;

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
  [[nodiscard]] virtual formula::Emitter::Arithmetic arithmetic() const { return formula::Emitter::Arithmetic::plain; }
  // Comes once, before all that follows.
  virtual void expect(const formula::Procedure& procedure) = 0;
  // Whether an element could see another's changes, if they were made at once.
  [[nodiscard]] virtual bool needs_two_passes() const { return false; }
  // Whether the run may go on before it is known that all values were allowed.
  [[nodiscard]] virtual bool may_run_ahead() const { return false; }
  // Returns whether the engine is going to run the kernel within its own steps.
  virtual bool adopt(const KernelPass& /*pass*/) { return false; }

  // Returns the bytes of `Subject::Arguments`.
  virtual std::vector<std::byte> begin() = 0;
  // Brings the engine in line with the changes.
  virtual void finish() = 0;

 protected:
  static std::map<std::string, Writable> writable_fields(const UserFields& fields);
  // Whether it assigns any variable but these fields.
  static bool changes_more_than(const UserFields& fields, const formula::Procedure& procedure);
  // Whether it reads, of another element, one of these fields that it assigns.
  static bool looks_at_changed(const UserFields& fields, const formula::Procedure& procedure);
  // For a variable that must be positive, or with `may_be_zero`, not negative.
  static Writable positive(std::string setter, bool may_be_zero);
};

}  // namespace sim::sets
