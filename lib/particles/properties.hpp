#pragma once

#include "particles/configuration.hpp"
#include "sets/user_fields.hpp"

namespace sim::particles {

using formula::Expression;

// What the host gives a formula of one particle: x, y, z, the velocity, the id, the type, and then the properties.
using HostParticle = std::array<double, 8 + property_count>;
constexpr int id_slot = 6;

Expression position_variable(int axis);
Expression velocity_variable(int axis);
Expression unwrapped_variable(int axis);
Expression id_variable();
Expression type_variable();
// Lets formulas in `scope` see the id, and draw for each particle. They draw anew each step if the scope has steps.
void define_id(formula::Scope& scope);
void define_position(formula::Scope& scope);

// The variables that kernels assign of the particles, or of a part's terms.
std::vector<std::string> edited_variables(const scenario::Stages& stages, const Configuration& configuration,
                                          int part = pair_part);

// The species, and then the user's fields.
std::vector<scenario::Setting> field_entries(const scenario::Stage& stage);

// Mass, radius and charge in each stage. One that differs between particles has a column on the device.
class Properties {
 public:
  Properties(const scenario::Stages& stages, const Configuration& configuration);

  sets::UserFields user_fields;  // the species come first
  int species_count;

  [[nodiscard]] int columns() const { return columns_; }
  // -1 if it has none.
  [[nodiscard]] int column(int property) const { return column_.at(property); }
  [[nodiscard]] Expression variable(std::size_t stage, int property) const;
  // Empty if the type's particles differ, or a kernel may make them.
  [[nodiscard]] std::optional<double> of_type(std::size_t stage, int property, int type) const;
  [[nodiscard]] double of_particle(std::size_t stage, int property, int type, Int64 label) const;
  [[nodiscard]] double of_particle(std::size_t stage, int property, int row) const {
    return of_particle(stage, property, configuration_.types[row], configuration_.id_at(row));
  }
  // Whether a stage after the first gives the type another value.
  [[nodiscard]] bool changes(std::size_t stage, int property, int type) const;
  [[nodiscard]] bool ever_changes(int property) const;

  // Adds all that a formula can see of a particle while it steps.
  void define_particle(std::size_t stage, formula::Scope& scope) const;
  // Lets each type's name stand for its number, unless it means something already.
  void define_type_names(formula::Scope& scope) const;
  // As it was created.
  [[nodiscard]] HostParticle host_particle(std::size_t stage, int row) const;

 private:
  // Empty where a file's values differ between the type's particles.
  using ByType = std::vector<std::optional<Expression>>;

  [[nodiscard]] double from_file(int property, Int64 id) const;
  [[nodiscard]] bool is_shared_out(const scenario::Stages& stages, int property) const;
  [[nodiscard]] ByType unstated(int property) const;
  void check(const scenario::Stage& settings, std::size_t stage, int property) const;

  const Configuration& configuration_;
  std::vector<std::array<ByType, property_count>> stages_;
  std::array<int, property_count> column_{};
  std::array<bool, property_count> is_edited_{};
  int columns_ = 0;
};

}  // namespace sim::particles
