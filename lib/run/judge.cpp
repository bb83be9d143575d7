#include "run/judge.hpp"

#include <fmt/core.h>

#include <cmath>

namespace sim::run {

using formula::Expression;
using scenario::Setting;

std::string Verdict::describe() const { return fmt::format("{} = {:.8g}, expected {}", formula, actual, expected); }

Judge::Judge(const scenario::Stage& stage, std::size_t stage_number, const Observer& observer, sets::Engine& engine,
             Device& device, const Timeline& timeline)
    : formulas_(stage, stage_number, engine, device) {
  for (const Observer::Column& column : observer.columns()) define_column(formulas_.scope(), column);
  for (const Setting& result : stage["results"].items()) {
    // A step's time may fall a rounding error short of the time that was meant.
    const double from = result["from"].number(stage.constants()) - 1e-6 * std::ranges::min(timeline.stage_dts);
    const auto value = [this, index = series_.size()](const formula::Context&) { return series_[index].value(); };
    formulas_.scope().define(result.name(), "one of the results", Expression::uniform(value));
    series_.push_back({result.name(), result["reduce"].text(), from});
  }
  for (const Setting& expectation : stage["expect"].items()) expectations_.push_back(read_expectation(expectation));
}

void Judge::record(const Observer& observer, Int64 step, double time) {
  for (std::size_t i = 0; i < series_.size(); ++i) {
    if (time < series_[i].from) continue;
    series_[i].samples.push_back({time, observer.result_inputs()[i].evaluate({.step = static_cast<double>(step)})});
  }
}

void Judge::spot_check(const Observer& observer, Int64 step, double time) {
  for (std::size_t i = 0; i < series_.size(); ++i) {
    if (series_[i].reduce != "frequency" || series_[i].samples.empty()) continue;
    series_[i].spot_checks.push_back({time, observer.result_inputs()[i].evaluate({.step = static_cast<double>(step)})});
  }
}

void Judge::keep(io::StateArchive& archive) {
  for (Series& series : series_) {
    archive.list("samples", series.samples);
    archive.list("spot checks", series.spot_checks);
  }
}

bool Judge::Series::misses_cycles() const {
  return !foretells(samples, spot_checks) && !std::isnan(reduce_series(reduce, samples));
}

double Judge::Series::value() const { return misses_cycles() ? std::nan("") : reduce_series(reduce, samples); }

std::string Judge::failure() const {
  const auto sparse = std::ranges::find_if(series_, &Series::misses_cycles);
  if (sparse == series_.end()) return "";
  return fmt::format(
      "results.{} has no value: it swings between the observations, which were {:.3g} apart. Give observe.every or "
      "observe.interval, with several to a cycle.",
      sparse->name, sparse->samples[1].time - sparse->samples[0].time);
}

std::vector<Result> Judge::results() const {
  std::vector<Result> all;
  for (const Series& series : series_) all.push_back({series.name, series.value()});
  return all;
}

std::vector<Verdict> Judge::verdicts(Int64 step) const {
  const formula::Context context{.step = static_cast<double>(step)};
  std::vector<Verdict> all;
  for (const Expectation& expectation : expectations_) {
    const double actual = expectation.value.evaluate(context);
    const double first = expectation.first.evaluate(context);
    const double second = expectation.second.evaluate(context);
    if (expectation.is_range) {
      all.push_back({expectation.formula, actual, fmt::format("between {:.8g} and {:.8g}", first, second),
                     first <= actual && actual <= second});
    } else {
      all.push_back({expectation.formula, actual, fmt::format("{:.8g} within {:.3g}", first, second),
                     std::abs(actual - first) <= second});
    }
  }
  return all;
}

Judge::Expectation Judge::read_expectation(const Setting& settings) {
  Expectation expectation{settings["value"].text(), formulas_.bind(settings["value"]), settings["between"].is_given()};
  const bool is_relative = settings["within_relative"].is_given();
  const Setting tolerance = settings[is_relative ? "within_relative" : "within"];
  if (expectation.is_range) {
    if (tolerance.is_given()) tolerance.fail("goes with 'equals', not with 'between'");
    const std::vector<Setting> ends = settings["between"].items();
    if (ends.size() != 2) settings["between"].fail("needs two numbers: [least, greatest]");
    const auto read_end = [&](const Setting& end) {
      constexpr double infinity = std::numeric_limits<double>::infinity();
      return end.is(".inf") ? infinity : end.is("-.inf") ? -infinity : formulas_.bind(end);
    };
    expectation.first = read_end(ends[0]);
    expectation.second = read_end(ends[1]);
    const Expression width = expectation.second - expectation.first;
    if (width.is_constant() && width->value < 0) settings["between"].fail("must give the lesser number first");
    return expectation;
  }
  if (!settings["equals"].is_given()) settings.fail("needs 'equals' or 'between'");
  expectation.first = formulas_.bind(settings["equals"]);
  expectation.second = formulas_.bind(tolerance);
  if (expectation.second.is_constant() && expectation.second->value < 0) tolerance.fail("cannot be negative");
  if (is_relative) expectation.second = expectation.second * Expression::call("abs", {expectation.first});
  return expectation;
}

}  // namespace sim::run
