#pragma once

#include "particles/properties.hpp"

namespace sim::particles {

// Gives the user's fields their starting values. That is done on the host, since the first forces may depend on them.
class FieldStart {
 public:
  FieldStart(const Properties& properties, const sets::Elements& particles, const scenario::Stage& stage);

  void fill(Device& device, const Configuration& configuration) const;

 private:
  const Properties& properties_;
  std::vector<scenario::Setting> entries_;
  std::vector<Expression> values_;
};

}  // namespace sim::particles
