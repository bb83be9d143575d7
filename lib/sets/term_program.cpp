#include "sets/term_program.hpp"

#include <fmt/core.h>

namespace sim::sets {

TermProgram::TermProgram(const Elements& elements, std::string name)
    : elements_(elements),
      program_{.name = std::move(name), .headers = {"sets/kernels/evaluate.hpp", "sets/kernels/reduce.hpp"}} {
  elements.declare(program_, emitter_);
}

void TermProgram::add_evaluation(const std::string& entry, const std::vector<formula::Expression>& terms,
                                 const std::string& type) {
  program_.entries.push_back({entry, fmt::format("sets::Evaluate<Element, {}, {}>", add_terms(terms, 0), type)});
}

void TermProgram::add_reduction(const std::vector<formula::Expression>& sums,
                                const std::vector<formula::Expression>& maxima) {
  std::vector<formula::Expression> terms = sums;
  terms.append_range(maxima);
  const std::string type = add_terms(terms, sums.size());
  program_.entries.push_back({"reduce", fmt::format("sets::Reduce<Element, {}>", type)});
  program_.entries.push_back({"fold", fmt::format("sets::Fold<{}>", type)});
}

void TermProgram::add_binning(const std::vector<formula::Expression>& terms) {
  program_.headers.emplace_back("sets/kernels/bin.hpp");
  program_.entries.push_back({"bin", fmt::format("sets::Bin<Element, {}>", add_terms(terms, 0))});
}

Program TermProgram::program() const {
  Program whole = program_;
  whole.code.insert(0, fmt::format("constexpr int table_length = {};\n\n", emitter_.count()));
  return whole;
}

std::string TermProgram::add_terms(const std::vector<formula::Expression>& terms, std::size_t sums) {
  std::string type = fmt::format("Terms{}", program_.entries.size());
  program_.code +=
      fmt::format("\nstruct {} {{\n  static constexpr int count = {}, sums = {}, number_count = table_length;\n{}}};\n",
                  type, terms.size(), sums, emitter_.function("values", terms));
  return type;
}

}  // namespace sim::sets
