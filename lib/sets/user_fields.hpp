#pragma once

#include "scenario/stage.hpp"
#include "sets/kernels/user_fields.hpp"
#include "sets/term_program.hpp"

namespace sim::sets {

constexpr std::size_t most_fields = 256;

scenario::Option field_options();

// Numbers that a user adds to each of some elements. Formulas read them through `element.field(number)`.
class UserFields {
 public:
  UserFields(std::vector<std::string> names, Int64 count, bool is_double = true)
      : names_(std::move(names)), count_(count), is_double_(is_double) {}
  // From a section that `field_options` declares. `taken` are names that snapshots use.
  UserFields(const scenario::Setting& section, Int64 count, bool is_double, const std::vector<std::string>& taken = {})
      : UserFields(section.items(), count, is_double, taken) {}
  UserFields(const std::vector<scenario::Setting>& entries, Int64 count, bool is_double,
             const std::vector<std::string>& taken);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] Int64 count() const { return count_; }
  [[nodiscard]] bool is_double() const { return is_double_; }
  [[nodiscard]] std::string real_name() const { return is_double_ ? "double" : "float"; }
  [[nodiscard]] double memory() const;

  // On the host, it is in slot `first_slot + number`.
  static formula::Expression variable(std::size_t number);
  static constexpr int first_slot = 64;
  void define(formula::Scope& scope) const;
  // The starting value of each. `scope` has the elements' variables, these among them.
  [[nodiscard]] std::vector<formula::Expression> read_initial(const scenario::Setting& section,
                                                              const formula::Scope& scope) const;

  // Throws an InputError if a starting value is not finite. `share` gives the elements their numbers.
  void check_initial(const std::vector<scenario::Setting>& entries, Device& device,
                     const std::optional<parallel::Share>& share = {}) const;
  // Of one, whose name is that of `entry`.
  [[nodiscard]] formula::Expression read_initial(std::size_t number, const scenario::Setting& entry,
                                                 const scenario::Setting& value, const formula::Scope& scope) const;

  // Before allocate(): there is to be a second copy, which a kernel writes while it reads the first.
  void want_spare() { has_spare_ = true; }
  void allocate(Device& device);
  [[nodiscard]] void* spare() const { return spare_.data(); }
  void swap_with_spare() { std::swap(buffer_, spare_); }
  // Makes empty columns of another length, and returns the old ones.
  Buffer reallocate(Device& device, Int64 count);
  [[nodiscard]] const Buffer& buffer() const { return buffer_; }
  [[nodiscard]] FieldColumns columns() const { return {buffer_.data(), stride()}; }
  [[nodiscard]] void* column(std::size_t number) const { return buffer_.data() + number * column_bytes(); }

 private:
  // Whole vectors may be read and written at the end of a column.
  [[nodiscard]] Int64 stride() const { return round_up<Int64>(count_, 32); }
  [[nodiscard]] std::size_t column_bytes() const { return stride() * (is_double_ ? sizeof(double) : sizeof(float)); }

  std::vector<std::string> names_;
  Int64 count_;
  bool is_double_;
  bool has_spare_ = false;
  Buffer buffer_;
  Buffer spare_;
};

// Gives fields their starting values, on the device.
class FieldStart {
 public:
  FieldStart(const UserFields& fields, const Elements& elements, const scenario::Setting& section,
             const scenario::Stage& stage);

  [[nodiscard]] Program program() const { return terms_.program(); }
  void fill(Device& device) const;

 private:
  const UserFields& fields_;
  const Elements& elements_;
  scenario::Setting section_;
  TermProgram terms_;
};

// For an entry whose key formulas are to use.
void require_plain_name(const scenario::Setting& entry);

}  // namespace sim::sets
