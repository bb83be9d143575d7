#pragma once

#include "device/device.hpp"
#include "sets/set.hpp"

namespace sim::sets {

// A program that evaluates formulas, its terms, for each element.
class TermProgram {
 public:
  TermProgram(const Elements& elements, std::string name);

  // Adds an Evaluate kernel, whose `Out` is the C++ type named.
  void add_evaluation(const std::string& entry, const std::vector<formula::Expression>& terms, const std::string& type);
  // Adds the kernels "reduce" and "fold".
  void add_reduction(const std::vector<formula::Expression>& sums, const std::vector<formula::Expression>& maxima);
  // Adds the kernel "bin", whose terms are as sets::Bin wants them.
  void add_binning(const std::vector<formula::Expression>& terms);

  [[nodiscard]] Program program() const;

  // A launch of a kernel that takes `arguments` and then those of the elements, or of `others` of the same type.
  template <class Arguments>
  [[nodiscard]] Launch launch(LaunchShape shape, const Arguments& arguments, double step,
                              const Elements* others = nullptr) const {
    Launch call{shape, bytes_of(arguments), {}};
    const std::vector<std::byte> rest = (others != nullptr ? *others : elements_).arguments();
    call.arguments.append_range(rest);
    emitter_.append_numbers<double>(call.numbers, step);
    return call;
  }

 private:
  std::string add_terms(const std::vector<formula::Expression>& terms, std::size_t sums);

  const Elements& elements_;
  formula::Emitter emitter_;
  Program program_;
};

}  // namespace sim::sets
