#pragma once

#include <deque>

#include "lattice/cells.hpp"
#include "sets/engine.hpp"

namespace sim::lattice {

// One of `output.streams`. As Elements, it is the sums that an average is taken from.
class Stream : public sets::Elements {
 public:
  Stream(const scenario::Setting& settings, const sets::EngineContext& context, const std::deque<Cells>& all_cells);

  [[nodiscard]] Int64 count() const override { return cells_.front().count(); }
  [[nodiscard]] parallel::Share share() const override { return cells_.front().share(); }
  void define_variables(formula::Scope& /*scope*/) const override {}
  void declare(Program& program, formula::Emitter& emitter) const override;
  [[nodiscard]] std::vector<std::byte> arguments() const override;

  [[nodiscard]] sets::SnapshotPlan plan(std::size_t stage, const scenario::Setting& settings) const;
  [[nodiscard]] std::vector<Program> programs() const;
  [[nodiscard]] double memory() const { return static_cast<double>(count() * terms_) * sizeof(double); }

  // The first step after this one that an average samples.
  [[nodiscard]] Int64 next_sample(Int64 step) const;
  void sample_if_due(std::size_t stage, Int64 step);
  void keep(io::StateArchive& archive);

 private:
  void plan_average(const scenario::Setting& settings, const sets::EngineContext& context);

  Device& device_;
  std::deque<Cells> cells_;               // in each stage
  std::deque<sets::TermProgram> adders_;  // likewise, for an average
  std::map<std::size_t, Kernel> kernels_;
  Int64 terms_ = 0;
  Int64 first_sample_ = std::numeric_limits<Int64>::max();
  Int64 stride_ = 1;
  Buffer sums_;
  Int64 samples_ = 0;
};

}  // namespace sim::lattice
