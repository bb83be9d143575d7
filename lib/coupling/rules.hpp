#pragma once

#include "coupling/kernels/arguments.hpp"
#include "lattice/model.hpp"
#include "particles/immersion.hpp"

namespace sim::coupling {

// How particles and fluid act on each other in one stage, and the type `Rules` that tells kernels so.
class Rules {
 public:
  Rules(const particles::Immersion& particles, std::size_t stage, const lattice::Model& fluid, Backend backend);

  Method method;
  bool pushes_fluid;
  int points = 2;
  bool secretes = false;
  bool steps_read_scalars = false;  // at the particles

  [[nodiscard]] bool carries() const { return method == Method::immersed_boundary || method == Method::tracer; }
  [[nodiscard]] const std::string& code() const { return code_; }
  // At one of the particles' steps.
  [[nodiscard]] std::vector<std::byte> numbers(Int64 step) const;

 private:
  formula::Emitter emitter_;
  std::string code_;
};

}  // namespace sim::coupling
