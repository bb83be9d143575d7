#include "particles/spline.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "io/table_reader.hpp"

namespace sim::particles {
namespace {

constexpr double pi = std::numbers::pi;
// Tables are written with few digits, so their ends and spacing are only this exact.
constexpr double slack = 1e-4;

// The slope at x[0] of the cubic through four points.
double end_slope(const std::array<double, 4>& x, std::array<double, 4> y) {
  for (int order = 1; order < 4; ++order) {
    for (int i = 3; i >= order; --i) y.at(i) = (y.at(i) - y.at(i - 1)) / (x.at(i) - x.at(i - order));
  }
  return y[1] + (x[0] - x[1]) * (y[2] + (x[0] - x[2]) * y[3]);
}

}  // namespace

Spline::Spline(const std::filesystem::path& file, int part) {
  const io::Table table(file);
  const std::string name = coordinate_names.at(part);
  table.allow_only({name, "energy", "force"});
  places_ = table.numbers(name);
  energies_ = table.numbers("energy");
  if (table.rows() < 4) table.fail_at_header("a potential's table needs at least four rows");
  for (std::size_t row = 1; row < table.rows(); ++row) {
    if (places_[row] <= places_[row - 1])
      table.fail(row, fmt::format("'{}' must rise from each row to the next", name));
  }
  if (name != "r") {
    const double start = name == "theta" ? 0 : -pi;
    if (std::abs(places_.front() - start) > slack || std::abs(last() - pi) > slack) {
      table.fail_at_header(fmt::format("'{}' must run from {} to pi, in radians", name, name == "theta" ? "0" : "-pi"));
    }
    places_.front() = start;
    places_.back() = pi;
  }
  if (!table.has("force")) {
    solve_slopes(name == "phi");
    return;
  }
  for (const double force : table.numbers("force")) slopes_.push_back(-force);
}

// The slopes that make the curvature continuous.
void Spline::solve_slopes(bool is_periodic) {
  const std::vector<double>& x = places_;
  const std::vector<double>& y = energies_;
  const std::size_t n = x.size() - 1;
  slopes_.resize(n + 1);
  slopes_[0] = end_slope({x[0], x[1], x[2], x[3]}, {y[0], y[1], y[2], y[3]});
  slopes_[n] = end_slope({x[n], x[n - 1], x[n - 2], x[n - 3]}, {y[n], y[n - 1], y[n - 2], y[n - 3]});
  if (is_periodic) slopes_[0] = slopes_[n] = (slopes_[0] + slopes_[n]) / 2;
  std::vector<double> upper(n + 1);
  for (std::size_t i = 1; i < n; ++i) {
    const double before = x[i] - x[i - 1];
    const double after = x[i + 1] - x[i];
    const double pivot = 2 * (before + after) - after * upper[i - 1];
    upper[i] = before / pivot;
    slopes_[i] =
        (3 * (after * (y[i] - y[i - 1]) / before + before * (y[i + 1] - y[i]) / after) - after * slopes_[i - 1]) /
        pivot;
  }
  for (std::size_t i = n - 1; i > 0; --i) slopes_[i] -= upper[i] * slopes_[i + 1];
}

std::array<double, 2> Spline::at(double place) const {
  const auto i = std::upper_bound(places_.begin() + 1, places_.end() - 1, place) - places_.begin() - 1;
  const double width = places_[i + 1] - places_[i];
  const double u = (place - places_[i]) / width;
  const double secant = (energies_[i + 1] - energies_[i]) / width;
  const double second = 3 * secant - 2 * slopes_[i] - slopes_[i + 1];
  const double third = slopes_[i] + slopes_[i + 1] - 2 * secant;
  return {energies_[i] + width * u * (slopes_[i] + u * (second + u * third)),
          slopes_[i] + u * (2 * second + 3 * u * third)};
}

Expression Spline::energy(const Expression& coordinate) const {
  // A kernel needs even intervals. These are the table's own if it has them, and else finer than its finest.
  const double length = last() - places_.front();
  double finest = length;
  for (std::size_t i = 1; i < places_.size(); ++i) finest = std::min(finest, places_[i] - places_[i - 1]);
  const auto own = static_cast<double>(places_.size() - 1);
  const bool is_even = finest * own > length * (1 - slack);
  const double intervals = is_even ? own : std::max(4 * own, std::min(std::ceil(4 * length / finest), 65536.0));
  const double width = length / intervals;

  std::array<std::vector<double>, 4> tables;
  for (int i = 0; i < intervals; ++i) {
    const auto [value, slope] = at(places_.front() + i * width);
    const auto [next_value, next_slope] = at(places_.front() + (i + 1) * width);
    const double rise = next_value - value;
    tables[0].push_back(value);
    tables[1].push_back(slope * width);
    tables[2].push_back(3 * rise - (2 * slope + next_slope) * width);
    tables[3].push_back((slope + next_slope) * width - 2 * rise);
  }
  const Expression place = (coordinate - places_.front()) * (1 / width);
  const Expression interval = Expression::call("clamp", {Expression::call("floor", {place}), 0, intervals - 1});
  const Expression is_inside =
      Expression::call("<=", {Expression::call("abs", {place - intervals / 2}), intervals * (0.5 + 1e-6)});
  const Expression u = (place - interval) * choose(is_inside, 1, std::numeric_limits<double>::quiet_NaN());
  const auto coefficient = [&](int order) {
    return Expression::lookup(std::make_shared<std::vector<double>>(tables.at(order)), interval);
  };
  return coefficient(0) + u * (coefficient(1) + u * (coefficient(2) + u * coefficient(3)));
}

}  // namespace sim::particles
