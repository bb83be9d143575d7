#include "sets/set_tables.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "scenario/box.hpp"
#include "sets/kernels/bin.hpp"
#include "sets/passes.hpp"

namespace sim::sets {
namespace {

using formula::Expression;
using scenario::Setting;

constexpr std::size_t most_columns = 32;

// What one table is taken over.
struct Source {
  const Setting& table;
  const scenario::Stage& stage;
  const Elements& elements;
  const formula::Scope& scope;
  Expression membership;
  Device& device;

  [[nodiscard]] int rows(Int64 usual, Int64 least = 1) const {
    const Setting bins = table["bins"];
    return static_cast<int>(bins.is_given() ? bins.integer(stage.constants(), least, most_table_rows)
                                            : std::clamp(usual, least, most_table_rows));
  }

  // Adds a column for each formula in a list.
  std::vector<Expression> read_values(const char* key, std::vector<std::string>& columns) const {
    std::vector<Expression> values;
    for (const Setting& value : table[key].items()) {
      values.push_back(value.expression(scope));
      columns.push_back(value.text());
    }
    if (values.empty() || values.size() > most_columns)
      table[key].fail(fmt::format("needs from 1 to {} formulas", most_columns));
    return values;
  }
};

// Counts the members in each bin, and sums their values there.
class Binning {
 public:
  Binning(const Source& source, std::vector<Expression> place_and_values, double low, double high, int bins)
      : device_(source.device),
        elements_(source.elements),
        terms_(source.elements, "table"),
        values_(std::ssize(place_and_values) - 1) {
    if (!(low < high)) source.table["max"].fail(fmt::format("must be greater than 'min', which is {}", low));
    constexpr Int64 most_words = 1 << 16;
    const Int64 most_copies = device_.target().backend == Backend::cuda ? 256 : 8 * device_.workers();
    const Int64 copies = std::clamp<Int64>(most_words / ((bins + 1) * words_per_bin(values_)), 1, most_copies);
    arguments_ = {.copies = copies, .bins = bins, .low = low, .high = high};
    place_and_values.insert(place_and_values.begin(), source.membership);
    terms_.add_binning(place_and_values);
  }

  [[nodiscard]] Program program() const { return terms_.program(); }
  [[nodiscard]] double width() const {
    return (arguments_.high - arguments_.low) / static_cast<double>(arguments_.bins);
  }
  [[nodiscard]] double centre(int bin) const { return arguments_.low + (bin + 0.5) * width(); }

  // For each bin, its count and then its sums. Last comes the count of all members.
  std::vector<double> measure(double step) {
    const std::vector<UInt64> words = run(step);
    std::vector<double> found;
    double members = 0;
    for (Int64 bin = 0; bin <= arguments_.bins; ++bin) {
      const UInt64* word = &words[values_ + bin * words_per_bin(values_)];
      members += static_cast<double>(*word);
      if (bin == arguments_.bins) break;
      found.push_back(static_cast<double>(*word++));
      for (Int64 k = 0; k < values_; ++k, word += limbs + 1) {
        double sum = 0;
        for (int limb = limbs - 1; limb >= 0; --limb)
          sum = (sum + static_cast<double>(static_cast<Int64>(word[limb]))) / limb_size;
        found.push_back(word[limbs] == 0 ? sum * scale_above(words[k]) : std::numeric_limits<double>::quiet_NaN());
      }
    }
    found.push_back(members);
    return found;
  }

 private:
  // The values' greatest sizes, and then the bins, with their copies added up.
  std::vector<UInt64> run(double step) {
    const Int64 length = (arguments_.bins + 1) * words_per_bin(values_);
    std::vector<UInt64> words(values_ + arguments_.copies * length);
    const auto bytes = std::as_writable_bytes(std::span(words));
    if (words_.size() == 0) {
      words_ = device_.allocate(bytes.size());
      kernel_ = device_.kernel(program(), "bin");
    }
    device_.upload(words_.data(), bytes);
    BinArguments arguments = arguments_;
    arguments.count = elements_.count();
    arguments.greatest = words_.data<UInt64>();
    if (values_ > 0) kernel_.queue(terms_.launch(device_.shape_for(arguments.count), arguments, step));
    if (parallel::is_split() && values_ > 0) {
      const auto greatest = std::span(words).first(values_);
      device_.download(std::as_writable_bytes(greatest), words_.data());
      parallel::max_each(greatest);
      device_.upload(words_.data(), std::as_bytes(greatest));
    }
    arguments.words = arguments.greatest + values_;
    kernel_.queue(terms_.launch(device_.shape_for(arguments.count), arguments, step));
    device_.download(bytes, words_.data());
    for (Int64 i = length; i < arguments_.copies * length; ++i) words[values_ + i % length] += words[values_ + i];
    parallel::sum_each(std::span(words).subspan(values_, length));
    return words;
  }

  Device& device_;
  const Elements& elements_;
  TermProgram terms_;
  Int64 values_;
  BinArguments arguments_{};
  Buffer words_;
  Kernel kernel_;
};

TablePlan binned_plan(std::vector<std::string> columns, int rows, const std::shared_ptr<Binning>& binning) {
  return {.columns = std::move(columns),
          .rows = rows,
          .measure = [binning](double step) { return binning->measure(step); },
          .place = [binning](int row) { return std::vector{binning->centre(row)}; },
          .programs = {binning->program()}};
}

TablePlan histogram(const Source& source) {
  const Setting& table = source.table;
  const formula::Scope& constants = source.stage.constants();
  const int rows = source.rows(100);
  const auto binning = std::make_shared<Binning>(source, std::vector{table["histogram"].expression(source.scope)},
                                                 table["min"].number(constants), table["max"].number(constants), rows);
  TablePlan plan = binned_plan({table["histogram"].text(), "count", "density"}, rows, binning);
  plan.values = [width = binning->width()](const std::vector<double>& means, int row) {
    return std::vector{means[row], means.back() > 0 ? means[row] / (means.back() * width) : 0};
  };
  return plan;
}

TablePlan profile(const Source& source) {
  const Setting& table = source.table;
  const scenario::Stage& stage = source.stage;
  std::vector<std::string> columns{table["along"].text()};
  std::vector<Expression> terms = source.read_values("profile", columns);
  const std::size_t values = terms.size();
  terms.insert(terms.begin(), table["along"].expression(source.scope));
  columns.emplace_back("count");

  const auto axis = std::ranges::find(scenario::axis_names, columns[0]) - scenario::axis_names.begin();
  std::optional<scenario::Box> box;
  if (axis < 3 && stage["box"]["size"].is_given()) box = scenario::read_box(stage);
  if (box && axis >= box->dimensions) table["along"].fail("is no axis of a 2-D box");
  const auto edge = [&](const char* key, double share) {
    return box && !table[key].is_given() ? box->origin.at(axis) + share * box->size.at(axis)
                                         : table[key].number(stage.constants());
  };
  const double low = edge("min", 0);
  const double high = edge("max", 1);
  const bool has_cells = box && stage["lattice"].is_given();
  const int rows = source.rows(
      has_cells ? std::llround((high - low) / stage["lattice"]["spacing"].positive(stage.constants())) : 100);
  TablePlan plan = binned_plan(columns, rows, std::make_shared<Binning>(source, terms, low, high, rows));
  plan.values = [values](const std::vector<double>& means, int row) {
    const double* bin = &means[row * (values + 1)];
    std::vector<double> found;
    for (std::size_t k = 1; k <= values; ++k)
      found.push_back(bin[0] > 0 ? bin[k] / bin[0] : std::numeric_limits<double>::quiet_NaN());
    found.push_back(bin[0]);
    return found;
  };
  return plan;
}

std::vector<double> read_point(const Source& source, const char* key) {
  std::vector<double> point;
  for (const Setting& coordinate : source.table[key].items())
    point.push_back(coordinate.number(source.stage.constants()));
  if (!source.stage["lattice"].is_given() || source.elements.around(point).empty()) {
    source.table[key].fail(
        "must be a point in a lattice's box, with one coordinate for each axis. A line interpolates between cells; for "
        "other elements, use a profile.");
  }
  point.resize(3);
  return point;
}

TablePlan line(const Source& source) {
  const std::vector<double> start = read_point(source, "start");
  const std::vector<double> end = read_point(source, "end");
  TablePlan plan{.columns = {"distance", "x", "y", "z"}, .rows = source.rows(100, 2)};
  const std::vector<Expression> values = source.read_values("line", plan.columns);
  plan.place = [=, rows = plan.rows](int row) {
    const double share = row / (rows - 1.0);
    std::vector place{share * std::hypot(end[0] - start[0], end[1] - start[1], end[2] - start[2])};
    for (int axis = 0; axis < 3; ++axis) place.push_back(std::lerp(start[axis], end[axis], share));
    return place;
  };
  const auto pass = std::make_shared<ProbePass>(source.device, source.elements, 0);
  std::vector<Expression> probes;
  for (int row = 0; row < plan.rows; ++row) {
    const std::vector<double> place = plan.place(row);
    const std::vector<WeightedElement> around = source.elements.around({place.begin() + 1, place.end()});
    for (const Expression& value : values) probes.push_back(pass->probe(value, source.membership, around));
  }
  plan.measure = [pass, probes](double step) {
    std::vector<double> found;
    for (const Expression& probe : probes) found.push_back(probe.evaluate({.step = step}));
    return found;
  };
  plan.values = [count = std::ssize(values)](const std::vector<double>& means, int row) {
    return std::vector(means.begin() + row * count, means.begin() + (row + 1) * count);
  };
  plan.programs = {pass->program()};
  return plan;
}

}  // namespace

TablePlan plan_table(const Setting& table, const scenario::Stage& stage, const std::vector<Set>& sets, Device& device) {
  const scenario::Setting over = table["over"];
  const Set& set = over.is_given() ? find_set(sets, over.text(), over.position()) : sets.front();
  const formula::Scope timed = stage.timed_scope(stage.dt());
  formula::Scope scope(&timed);
  set.elements->define_variables(scope);
  Source source{table, stage, *set.elements, scope, set.membership, device};
  if (table["where"].is_given())
    source.membership = Expression::call("and", {set.membership, table["where"].condition(scope)});
  return table["histogram"].is_given() ? histogram(source)
         : table["profile"].is_given() ? profile(source)
                                       : line(source);
}

}  // namespace sim::sets
