#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formula/expression.hpp"

namespace sim::formula {

struct Procedure;

// Writes expressions as C++. Whatever is the same for all elements is left to the host and reaches the kernel in a
// table of numbers, so other values need no recompiling, and neither a user's text nor a user's number is ever emitted.
class Emitter {
 public:
  // Quick arithmetic fuses products with sums, multiplies by reciprocals, and calls the functions of quick_math.hpp.
  // Each operation may then be a few units off in the last place. Vector arithmetic is plain, but for those of
  // the functions whose values are not expected to be whole. Lane arithmetic is plain, but for powers and exponentials,
  // which a scalar and a vector both take from the vector library.
  enum class Arithmetic { plain, vector, quick, lane };

  explicit Emitter(Arithmetic arithmetic = Arithmetic::plain) : arithmetic_(arithmetic) {}

  // A static member function, `Array<T, N> name<T>([Index<overload>,] element, numbers)`.
  std::string function(std::string_view name, const std::vector<Expression>& results, int overload = -1);

  std::string function(Arithmetic arithmetic, std::string_view name, const std::vector<Expression>& results,
                       int overload = -1);

  // Likewise `Array<T, N> name<T>([Index<overload>,] element, numbers, draws)`, whose results may read the procedure's
  // locals.
  std::string function(std::string_view name, const Procedure& procedure, const std::vector<Expression>& results,
                       int overload = -1);

  // The length of the table. It is never empty.
  [[nodiscard]] std::size_t count() const { return numbers_.size(); }
  [[nodiscard]] bool varies_in_time() const;

  // What lookups read, through `element.lookup<size>(offset, index)`. Each table is padded to 16 entries.
  [[nodiscard]] const std::vector<double>& lookup_tables() const { return lookup_tables_; }
  // Whether every constant is 0, or so far from the limits of single precision that a few can be multiplied together.
  [[nodiscard]] bool suits_single_precision() const;

  // Adds the table, as it stands after `step` steps, to a kernel's numbers.
  template <class Real>
  void append_numbers(std::vector<std::byte>& bytes, double step) const {
    for (const Expression& number : numbers_) {
      const auto value = static_cast<Real>(number.evaluate({.step = step}));
      const auto raw = std::as_bytes(std::span(&value, 1));
      bytes.append_range(raw);
    }
  }

 private:
  class Body;
  class Block;

  Arithmetic arithmetic_;
  std::vector<Expression> numbers_{0};
  std::vector<double> lookup_tables_;
  std::map<std::shared_ptr<const std::vector<double>>, std::size_t> lookup_offsets_;
};

}  // namespace sim::formula
