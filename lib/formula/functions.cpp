#include "formula/functions.hpp"

#include <algorithm>
#include <cmath>

#include "core/kernels/math.hpp"
#include "core/kernels/random.hpp"

namespace sim::formula {
namespace {

using Values = const double*;

double truth(bool holds) { return holds ? 1 : 0; }

const Function table[] = {
    {"+", "nnn", [](Values v) { return v[0] + v[1]; }, "{0} + {1}"},
    {"-", "nnn", [](Values v) { return v[0] - v[1]; }, "{0} - {1}"},
    {"*", "nnn", [](Values v) { return v[0] * v[1]; }, "{0} * {1}"},
    {"/", "nnn", [](Values v) { return v[0] / v[1]; }, "{0} / {1}"},
    {"%", "nnn", [](Values v) { return modulo(v[0], v[1]); }, "modulo({0}, {1})"},
    {"negate", "nn", [](Values v) { return -v[0]; }, "-{0}"},
    {"<", "nnc", [](Values v) { return truth(v[0] < v[1]); }, "{0} < {1}"},
    {"<=", "nnc", [](Values v) { return truth(v[0] <= v[1]); }, "{0} <= {1}"},
    {">", "nnc", [](Values v) { return truth(v[0] > v[1]); }, "{0} > {1}"},
    {">=", "nnc", [](Values v) { return truth(v[0] >= v[1]); }, "{0} >= {1}"},
    {"==", "nnc", [](Values v) { return truth(v[0] == v[1]); }, "{0} == {1}"},
    {"!=", "nnc", [](Values v) { return truth(v[0] != v[1]); }, "{0} != {1}"},
    {"and", "ccc", [](Values v) { return truth(v[0] != 0 && v[1] != 0); }, "{0} && {1}"},
    {"or", "ccc", [](Values v) { return truth(v[0] != 0 || v[1] != 0); }, "{0} || {1}"},
    {"not", "cc", [](Values v) { return truth(v[0] == 0); }, "!{0}"},
    {"if", "cnnn", [](Values v) { return v[0] != 0 ? v[1] : v[2]; }, "select({0}, {1}, {2})"},
    {"min", "nnn", [](Values v) { return minimum(v[0], v[1]); }, "minimum({0}, {1})"},
    {"max", "nnn", [](Values v) { return maximum(v[0], v[1]); }, "maximum({0}, {1})"},
    {"clamp", "nnnn", [](Values v) { return minimum(maximum(v[0], v[1]), v[2]); }, "minimum(maximum({0}, {1}), {2})"},
    {"sign", "nn", [](Values v) { return sign(v[0]); }, "sign({0})"},
    {"abs", "nn", [](Values v) { return std::abs(v[0]); }, "select({0} > 0, {0}, 0 - {0})"},
    {"pow", "nnn", [](Values v) { return std::pow(v[0], v[1]); }, ""},
    {"sqrt", "nn", [](Values v) { return std::sqrt(v[0]); }, ""},
    {"cbrt", "nn", [](Values v) { return std::cbrt(v[0]); }, ""},
    {"hypot", "nnn", [](Values v) { return std::hypot(v[0], v[1]); }, ""},
    {"exp", "nn", [](Values v) { return std::exp(v[0]); }, ""},
    {"log", "nn", [](Values v) { return std::log(v[0]); }, ""},
    {"log2", "nn", [](Values v) { return std::log2(v[0]); }, ""},
    {"log10", "nn", [](Values v) { return std::log10(v[0]); }, ""},
    {"sin", "nn", [](Values v) { return std::sin(v[0]); }, ""},
    {"cos", "nn", [](Values v) { return std::cos(v[0]); }, ""},
    {"tan", "nn", [](Values v) { return std::tan(v[0]); }, ""},
    {"asin", "nn", [](Values v) { return std::asin(v[0]); }, ""},
    {"acos", "nn", [](Values v) { return std::acos(v[0]); }, ""},
    {"atan", "nn", [](Values v) { return std::atan(v[0]); }, ""},
    {"atan2", "nnn", [](Values v) { return std::atan2(v[0], v[1]); }, ""},
    {"sinh", "nn", [](Values v) { return std::sinh(v[0]); }, ""},
    {"cosh", "nn", [](Values v) { return std::cosh(v[0]); }, ""},
    {"tanh", "nn", [](Values v) { return std::tanh(v[0]); }, ""},
    {"asinh", "nn", [](Values v) { return std::asinh(v[0]); }, ""},
    {"acosh", "nn", [](Values v) { return std::acosh(v[0]); }, ""},
    {"atanh", "nn", [](Values v) { return std::atanh(v[0]); }, ""},
    {"erf", "nn", [](Values v) { return std::erf(v[0]); }, ""},
    {"erfc", "nn", [](Values v) { return std::erfc(v[0]); }, ""},
    {"floor", "nn", [](Values v) { return std::floor(v[0]); }, ""},
    {"ceil", "nn", [](Values v) { return std::ceil(v[0]); }, ""},
    {"round", "nn", [](Values v) { return std::round(v[0]); }, ""},
    {"#inverse_root", "nn", [](Values v) { return inverse_root(v[0]); }, "inverse_root({0})"},
    {"#unit_draw", "nnnnn", [](Values v) { return unit_draw(v[0], v[1], v[2], v[3]); },
     "unit_draw({0}, {1}, {2}, {3})"},
};

}  // namespace

std::span<const Function> functions() { return table; }

const Function* find_function(std::string_view name) {
  const Function* found = std::ranges::find(table, name, &Function::name);
  return found == std::end(table) ? nullptr : found;
}

}  // namespace sim::formula
