#pragma once

#include "lattice/model_kernels.hpp"

namespace sim::lattice {

// The state at time 0, from formulas or from the last snapshot of an earlier run.
class Start {
 public:
  // `from` is `lattice.initial.from`. The earlier run is checked here, and read only by fill().
  Start(const ModelKernels& kernels, const scenario::Setting& from);

  [[nodiscard]] const Program& program() const { return program_; }
  void fill(State& state) const;

 private:
  void read_earlier_run(const scenario::Setting& from, std::vector<Expression>& values);

  const ModelKernels& kernels_;
  formula::Emitter emitter_;
  Program program_;
  std::filesystem::path file_;
  std::vector<std::string> fields_;
  std::vector<double> mask_weights_;
  int volumes_ = 0;
};

}  // namespace sim::lattice
