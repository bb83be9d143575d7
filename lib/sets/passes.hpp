#pragma once

#include <optional>

#include "sets/term_program.hpp"

namespace sim::sets {

// Measurements that share one kernel. The first to be read at a step runs it, and the rest reuse the result.
// Nothing may be added once program() has been called.
class Pass {
 public:
  Pass(Device& device, const Elements& elements, int wave) : device_(device), elements_(elements), wave_(wave) {}
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  virtual ~Pass() = default;

  Program program() { return terms().program(); }

 protected:
  // An expression for the value that `read` takes from this pass's results.
  formula::Expression result(std::function<double(const std::vector<double>&)> read);
  // The place of a term in a list, where it is added if it is new.
  static std::size_t place_of(const formula::Expression& term, std::vector<formula::Expression>& list);

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] const Elements& elements() const { return elements_; }
  const TermProgram& terms();

 private:
  virtual void add_kernels(TermProgram& program) const = 0;
  virtual std::vector<double> run(double step) = 0;

  Device& device_;
  const Elements& elements_;
  int wave_;
  std::optional<TermProgram> terms_;
  std::optional<double> step_;
  std::vector<double> results_;
};

class ReductionPass : public Pass {
 public:
  using Pass::Pass;

  formula::Expression sum(const formula::Expression& term);
  formula::Expression maximum(const formula::Expression& term);

 private:
  void add_kernels(TermProgram& program) const override { program.add_reduction(sums_, maxima_); }
  std::vector<double> run(double step) override;

  std::vector<formula::Expression> sums_;
  std::vector<formula::Expression> maxima_;
  Buffer parts_;
  Kernel reduce_;
  Kernel fold_;
};

class ProbePass : public Pass {
 public:
  using Pass::Pass;

  // Interpolates between those of the elements that are members. NaN if none is.
  formula::Expression probe(const formula::Expression& term, const formula::Expression& membership,
                            const std::vector<WeightedElement>& around);

 private:
  void add_kernels(TermProgram& program) const override { program.add_evaluation("probe", probed_, "double"); }
  std::vector<double> run(double step) override;

  std::vector<formula::Expression> probed_;
  std::vector<Int64> listed_;
  std::optional<std::vector<std::size_t>> held_;  // the places in that list of this rank's elements
  Buffer list_;
  Buffer values_;
  Kernel kernel_;
};

}  // namespace sim::sets
