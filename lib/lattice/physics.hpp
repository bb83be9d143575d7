#pragma once

#include <algorithm>
#include <limits>
#include <optional>

#include "io/placement.hpp"
#include "lattice/grid.hpp"

namespace sim::lattice {

enum class Collision { automatic, regularized, bgk, trt, mrt, cumulant };

std::string name_of(Collision collision);

// The least and greatest that a formula takes in its region, as far as sampling shows.
struct Range {
  double least;
  double most;

  static constexpr Range empty() {
    return {std::numeric_limits<double>::infinity(), -std::numeric_limits<double>::infinity()};
  }
  [[nodiscard]] bool is_empty() const { return least > most; }
  [[nodiscard]] double magnitude() const { return std::max({-least, most, 0.0}); }
  [[nodiscard]] double width() const { return std::max(most - least, 0.0); }
  void include(const Range& other) { *this = {std::min(least, other.least), std::max(most, other.most)}; }
};

// Where the host keeps the variables of a formula that it samples. Slots 0 to 2 are the position.
namespace slot {
constexpr int draws = 3;
constexpr int file_value = 4;
constexpr int first_velocity = 5;
constexpr int shear_rate = 8;
constexpr int first_scalar = 9;
}  // namespace slot

constexpr std::size_t most_scalars = 8;

bool uses_slot(const Expression& expression, int slot);
// What the formulas that act within a step see of a cell's flow.
void define_flow(formula::Scope& scope, const scenario::Setting& lattice, const Grid& grid, double dt);
void define_shear_rate(formula::Scope& scope, double dt);

struct Fluid {
  Expression viscosity;
  VectorFormula acceleration;
  Collision collision;
  Expression smagorinsky;
  Expression drag;  // the viscosity over the permeability
};

// What a face or a solid mask does.
struct Boundary {
  // An inlet that is given a pressure is an outlet here.
  enum class Kind { wall, inlet, outlet, slip };

  Kind kind = Kind::wall;
  VectorFormula velocity;
  Expression pressure;
  std::vector<std::optional<Expression>> values;  // of each scalar

  // Whether it sends anything of its own.
  [[nodiscard]] bool is_active() const;
};

struct ShapeFile {
  enum class Format { stl, raw, npy, hdf5, png };

  std::string path;
  Format format = Format::stl;
  io::Placement placement;
  bool takes_inside = true;
  std::array<std::size_t, 3> shape{1, 1, 1};
  std::string type;
  std::string dataset;

  bool operator==(const ShapeFile&) const = default;
};

struct Mask {
  std::string name;
  Position position;
  Expression where;
  std::optional<ShapeFile> file;
  bool is_staircase = false;
  bool slides = false;  // it moves, but only along its own surface
  std::optional<std::array<double, 3>> centre;
  std::optional<std::size_t> fluid;  // its place among the fluids; a solid has none
  Boundary boundary;
};

struct ScalarField {
  std::string name;
  Expression diffusivity;
  Expression source;
  Expression initial;
  // Taken from it in the state, so that single precision resolves a few degrees on top of hundreds.
  double offset = 0;
  double range = 0;  // of its initial and boundary values
};

// The sizes of what a scenario imposes, for choosing its step, collision and precision.
struct Scales {
  double speed = 0;  // of walls, inlets and the initial flow
  Range viscosity = Range::empty();
  Range diffusivity = Range::empty();
  std::array<double, 3> acceleration{};
  double pressure = 0;         // how far the initial and outlet pressures stray from each other, or from 0
  double outlet_pressure = 0;  // how far the outlets' alone stray from each other
  double friction = 0;         // the pressure that it takes to push the inlets' flow through, over the density
  double porous_head = 0;      // likewise, what porous masks may take of the body force along periodic axes
  double reaction_rate = 0;
  double feedback_rate = 0;  // at which scalars or the velocity act on themselves, through sources or accelerations
  double thermal_speed = 0;  // of one cell along one axis
  double flushing_rate = 0;  // the inlets' speed over the length of the box

  void include(const Scales& other);
  // The pressure, over the density, that would hold the body force along the axes that are periodic, or are not.
  [[nodiscard]] double head(const Grid& grid, bool periodic) const;
};

// The lattice section during one stage, in the user's units.
struct Physics {
  double density;
  bool flows;
  std::vector<Fluid> fluids;  // the first fills all that no mask covers
  std::vector<Mask> masks;
  std::array<Boundary, 6> faces;
  std::vector<ScalarField> scalars;
  std::optional<Expression> surface_tension;  // if there are two phases; the last scalar is then the phase
  double temperature;
  UInt32 seed;
  VectorFormula initial_velocity;
  Expression initial_pressure;
  Scales scales;

  // Among the faces and the solid masks.
  [[nodiscard]] bool has(Boundary::Kind kind) const;
};

bool is_zero(const VectorFormula& vector);

// Formulas that vary in time are sampled over `steps` steps of length `dt`.
Physics read_physics(const scenario::Stage& stage, const Grid& grid, double dt, Int64 steps);

}  // namespace sim::lattice
