#include "ensemble/collocation_tables.hpp"

#include <cmath>
#include <vector>

namespace sim::ensemble {
namespace {

using Wide = long double;
using Wides = std::vector<Wide>;

// On [0, 1].
struct Quadrature {
  Wides nodes;
  Wides weights;
};

// Of degree n, moved to [0, 1].
Wide legendre(int n, Wide s) {
  Wide previous = 0;
  Wide present = 1;
  for (int k = 0; k < n; ++k) {
    const Wide next = ((2 * k + 1) * (2 * s - 1) * present - k * previous) / (k + 1);
    previous = present;
    present = next;
  }
  return present;
}

// Eight points, the first at 0. The others are the roots of P7 + P8.
Quadrature radau_quadrature() {
  constexpr int points = 8;
  constexpr int cells = 100;
  const auto is_positive = [](Wide s) { return legendre(points - 1, s) + legendre(points, s) > 0; };
  Quadrature rule{{0}, {1.0L / (points * points)}};
  for (int cell = 1; cell < cells; ++cell) {
    Wide low = static_cast<Wide>(cell) / cells;
    Wide high = static_cast<Wide>(cell + 1) / cells;
    if (is_positive(low) == is_positive(high)) continue;
    for (Wide middle = (low + high) / 2; low < middle && middle < high; middle = (low + high) / 2)
      (is_positive(middle) == is_positive(low) ? low : high) = middle;
    rule.nodes.push_back(low);
    rule.weights.push_back((1 - low) / std::pow(points * legendre(points - 1, low), 2));
  }
  return rule;
}

// The polynomial that is 1 at node k and 0 at the others.
Wide lagrange(const Wides& nodes, std::size_t k, Wide s) {
  Wide product = 1;
  for (std::size_t j = 0; j < nodes.size(); ++j) {
    if (j != k) product *= (s - nodes[j]) / (nodes[k] - nodes[j]);
  }
  return product;
}

// The same, as its coefficients in powers of s - 1.
Wides lagrange_about_end(const Wides& nodes, std::size_t k) {
  Wides coefficients(nodes.size());
  coefficients[0] = 1;
  for (std::size_t j = 0; j < nodes.size(); ++j) {
    if (j == k) continue;
    for (std::size_t power = nodes.size(); power-- > 0;) {
      const Wide lower = power > 0 ? coefficients[power - 1] : 0;
      coefficients[power] = (coefficients[power] * (1 - nodes[j]) + lower) / (nodes[k] - nodes[j]);
    }
  }
  return coefficients;
}

// That polynomial integrated from 0 to `end`, once or twice.
Wide integral(const Quadrature& rule, std::size_t k, Wide end, bool twice) {
  Wide sum = 0;
  for (std::size_t q = 0; q < rule.nodes.size(); ++q)
    sum += rule.weights[q] * lagrange(rule.nodes, k, end * rule.nodes[q]) * (twice ? end * (1 - rule.nodes[q]) : 1);
  return end * sum;
}

}  // namespace

Collocation gauss_radau_table() {
  constexpr int stages = 7;
  const Quadrature rule = radau_quadrature();
  Collocation table{};
  for (int k = 0; k < stages; ++k) {
    table.nodes[k] = static_cast<double>(rule.nodes[k + 1]);
    const Wides about_end = lagrange_about_end(rule.nodes, k + 1);
    for (int row = 0; row <= stages; ++row) {
      const Wide end = row < stages ? rule.nodes[row + 1] : 1;
      table.velocity[row][k] = static_cast<double>(integral(rule, k + 1, end, false));
      table.position[row][k] = static_cast<double>(integral(rule, k + 1, end, true));
      if (row < stages) table.forecast[row][k] = static_cast<double>(about_end[row + 1]);
    }
  }
  return table;
}

Collocation gauss_legendre_table() {
  constexpr int stages = 3;
  const Wide offset = std::sqrt(15.0L) / 10;
  const Quadrature rule{{0.5L - offset, 0.5L, 0.5L + offset}, {5.0L / 18, 8.0L / 18, 5.0L / 18}};
  Collocation table{};
  for (int k = 0; k < stages; ++k) {
    table.nodes[k] = static_cast<double>(rule.nodes[k]);
    for (int row = 0; row <= stages; ++row) {
      const Wide end = row < stages ? rule.nodes[row] : 1;
      // Only the square of the velocity's matrix makes the method symplectic.
      Wide position = 0;
      for (int j = 0; j < stages; ++j)
        position += integral(rule, j, end, false) * integral(rule, k, rule.nodes[j], false);
      table.velocity[row][k] = static_cast<double>(integral(rule, k, end, false));
      table.position[row][k] = static_cast<double>(position);
      if (row < stages)
        table.forecast[row][k] = static_cast<double>(lagrange(rule.nodes, k, 1 + end) - lagrange(rule.nodes, k, 1));
    }
  }
  return table;
}

}  // namespace sim::ensemble
