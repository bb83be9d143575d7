#pragma once

#include "run/observer.hpp"
#include "run/series.hpp"

namespace sim::run {

struct Result {
  std::string name;
  double value;
};

struct Verdict {
  std::string formula;
  double actual;
  std::string expected;
  bool passed;

  [[nodiscard]] std::string describe() const;
};

// Works out `results` from the observations, and checks `expect` at the end.
class Judge {
 public:
  // All of these belong to the last stage.
  Judge(const scenario::Stage& stage, std::size_t stage_number, const Observer& observer, sets::Engine& engine,
        Device& device, const Timeline& timeline);

  std::vector<Program> programs() { return formulas_.programs(); }

  void record(const Observer& observer, Int64 step, double time);
  // Between observations, to see whether they miss cycles.
  void spot_check(const Observer& observer, Int64 step, double time);
  void keep(io::StateArchive& archive);
  [[nodiscard]] std::vector<Result> results() const;
  [[nodiscard]] std::vector<Verdict> verdicts(Int64 step) const;
  // Why a result could not be worked out. Empty if all could.
  [[nodiscard]] std::string failure() const;

 private:
  struct Series {
    std::string name;
    std::string reduce;
    double from;
    std::vector<Sample> samples;
    std::vector<Sample> spot_checks;

    [[nodiscard]] bool misses_cycles() const;
    [[nodiscard]] double value() const;
  };

  struct Expectation {
    std::string formula;
    formula::Expression value;
    bool is_range;
    // The two ends of a range, or else the target and the tolerance.
    formula::Expression first;
    formula::Expression second;
  };

  Expectation read_expectation(const scenario::Setting& settings);

  ObservableScope formulas_;
  std::vector<Series> series_;
  std::vector<Expectation> expectations_;
};

}  // namespace sim::run
