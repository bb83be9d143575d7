#pragma once

#include <map>
#include <set>

#include "ensemble/population.hpp"
#include "sets/engine.hpp"

namespace sim::ensemble {

// What is the same in every stage: the systems, the fields of their records, and the names of both.
struct Roster {
  explicit Roster(const sets::EngineContext& context);

  double g;
  Population population;
  std::vector<std::string> cause_names;  // by number
  std::set<int> used_monitors;           // in any stage
  Layout layout;

  [[nodiscard]] bool has_megno() const { return layout.tangents > 0; }
  // -1 if there is none.
  [[nodiscard]] int find_cause(const std::string& name) const;

  // What a formula can read of one system, in terms of a SystemView.
  [[nodiscard]] std::multimap<std::string, formula::Expression> variables() const;
  [[nodiscard]] std::map<std::string, formula::Expression> body_variables(int body) const;
  [[nodiscard]] static formula::Expression read(int field);

 private:
  // A system that one stops has its name for a status.
  void add_stopping_kernels(const scenario::Stages& stages);
};

// By `units`, or 0 without them.
double speed_of_light(const scenario::Stage& stage);

}  // namespace sim::ensemble
