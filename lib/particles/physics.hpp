#pragma once

#include <deque>

#include "formula/emitter.hpp"
#include "particles/bonded.hpp"
#include "particles/fields.hpp"
#include "particles/integrators.hpp"
#include "particles/pairs.hpp"

namespace sim::particles {

// All that the scenario says of one stage, as formulas.
class Physics {
 public:
  Physics(const scenario::Stage& stage, std::size_t stage_number, const Configuration& configuration,
          const Properties& properties, bool is_pushed_by_kernels);

  Pairs pairs;
  Fields fields;
  Integrators integrators;

  [[nodiscard]] const Bonded& bonded(int part) const { return *bonded_.at(part); }
  // Gives each term of a part its own coefficients.
  void make_editable(int part);

  [[nodiscard]] bool has(int part) const { return part == pair_part ? pairs.exist() : !bonded(part).law().empty(); }
  [[nodiscard]] const scenario::Stage& stage() const { return stage_; }
  [[nodiscard]] const Configuration& configuration() const { return configuration_; }
  // What the temperature is shared among.
  [[nodiscard]] double freedoms(const Census& census) const;
  // The share of this many particles.
  [[nodiscard]] double freedoms(const Census& census, double particles) const {
    return freedoms(census) * particles / count_of(is_moving_, census);
  }

 private:
  const scenario::Stage& stage_;
  const Configuration& configuration_;
  std::array<std::optional<Bonded>, part_count> bonded_;
  std::vector<bool> is_moving_;  // by type
  bool keeps_momentum_;
};

// The generated type that kernels take as their `Model`, and the numbers that go with it.
class Model {
 public:
  // `detached_parts` has a bit for each part with a kernel of its own.
  Model(const Physics& physics, bool is_double, int detached_parts = 0);

  [[nodiscard]] const std::string& code() const { return code_; }
  [[nodiscard]] const std::vector<double>& tables() const { return laws_.lookup_tables(); }
  [[nodiscard]] bool suits_single_precision() const { return laws_.suits_single_precision(); }
  [[nodiscard]] bool varies_in_time() const { return varies_in_time_; }
  const std::vector<std::byte>& numbers(Int64 step);

 private:
  bool is_double_;
  formula::Emitter laws_{formula::Emitter::Arithmetic::quick};
  formula::Emitter fields_;
  std::string code_;
  std::vector<std::byte> numbers_;
  bool varies_in_time_;
};

}  // namespace sim::particles
