#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ensemble/deal.hpp"
#include "scenario/stage.hpp"

namespace sim::ensemble {

// Swarm-NG's attributes, other than the radius. They are only handed on to `sim export`.
struct Attributes {
  std::size_t for_system = 0;
  std::size_t for_body = 0;
  std::vector<double> values;  // a row for each system that is held: its own, then each body's
};

// The systems at time 0.
struct Population {
  // A name by which formulas read an input.
  struct Variable {
    std::string name;
    int input;
  };

  Int64 count = 0;  // on all ranks
  std::vector<std::string> body_names;
  std::vector<std::string> input_names;  // what differs between systems
  std::vector<Variable> variables;
  bool is_filed = false;
  // Only systems from a file have these. They are by place on this rank.
  std::vector<double> ids;
  std::vector<double> epochs;
  Attributes attributes;
  bool star_has_radius = false;
  bool has_radii = false;

  // Writes a held system's id, epoch, status and bodies into a record of zeros, and gives its inputs. Any thread may
  // call it.
  std::function<void(Int64 system, const Record& record, std::vector<double>& inputs)> fill;

  [[nodiscard]] Int64 held() const { return deal::held(count); }
  [[nodiscard]] int bodies() const { return static_cast<int>(body_names.size()); }
};

// `reserve` hears the numbers of held systems and bodies before any long work is done.
Population draw_population(const scenario::Stage& stage, double g, const std::function<void(double, int)>& reserve);
Population read_population(const std::string& path);

}  // namespace sim::ensemble
