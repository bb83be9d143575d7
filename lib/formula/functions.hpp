#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sim::formula {

enum class Type { number, condition };

// An operator or function, with its value on the host and its C++ for kernels.
struct Function {
  std::string_view name;
  std::string_view signature;  // a letter for each argument and one for the result: n for number, c for condition
  double (*evaluate)(const double* arguments);
  std::string_view code;  // {0}, {1}... are the arguments. If empty, the C library's function of this name

  [[nodiscard]] std::size_t arity() const { return signature.size() - 1; }
  [[nodiscard]] Type type_of(std::size_t place) const {
    return signature[place] == 'c' ? Type::condition : Type::number;
  }
};

std::span<const Function> functions();
// Null if there is none. Names that start with '#' are beyond the reach of users' formulas.
const Function* find_function(std::string_view name);

}  // namespace sim::formula
