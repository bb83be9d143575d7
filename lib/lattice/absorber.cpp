#include "lattice/absorber.hpp"

#include <cmath>

namespace sim::lattice {
namespace {

using Kind = Boundary::Kind;

constexpr double sound_speed = std::numbers::inv_sqrt3;
// Any number of steps that a sweep fuses divides this.
constexpr int shortest_period = 12;

// The shortest axis that has an outlet, or else the longest possible.
int outlet_length(const Physics& physics, const Grid& grid) {
  int length = std::numeric_limits<int>::max();
  for (int face = 0; face < 6; ++face) {
    if (physics.faces.at(face).kind == Kind::outlet) length = std::min(length, grid.size[face / 2]);
  }
  return length;
}

}  // namespace

bool Absorber::suits(const Physics& physics, const Grid& grid) {
  const auto has_face = [&](Kind kind) { return std::ranges::contains(physics.faces, kind, &Boundary::kind); };
  const auto is_open = [](const Mask& mask) {
    return mask.boundary.kind == Kind::inlet || mask.boundary.kind == Kind::outlet;
  };
  for (int face = 0; face < 6; ++face) {
    const Boundary& boundary = physics.faces.at(face);
    if (boundary.kind == Kind::wall && !boundary.velocity.at(face / 2).is_zero()) return false;
  }
  return physics.flows && has_face(Kind::inlet) && has_face(Kind::outlet) &&
         std::ranges::none_of(physics.masks, is_open) && outlet_length(physics, grid) >= 2 * shortest_period;
}

Absorber::Absorber(const Physics& physics, const Grid& grid) {
  constexpr int updates_for_each_length = 12;
  const int length = outlet_length(physics, grid);
  period_ = round_up(divide_up(length, updates_for_each_length), shortest_period);
  memory_steps_ = 3 * length / sound_speed;
  for (int face = 0; face < 6; ++face) {
    const Kind kind = physics.faces.at(face).kind;
    if (kind != Kind::inlet && kind != Kind::outlet) continue;
    const int axis = face / 2;
    FieldRange slab = grid.every_cell();
    // An even number of layers does not see a momentum that alternates from one to the next.
    slab.extent[axis] =
        std::min(grid.size[axis],
                 kind == Kind::inlet ? 2 : round_up(static_cast<int>(static_cast<double>(period_) * sound_speed), 2));
    slab.first[axis] = face % 2 == 0 ? 0 : grid.size[axis] - slab.extent[axis];
    slabs_.push_back({slab, axis});
    faces_.push_back(face);
    is_outlet_.push_back(kind == Kind::outlet);
  }
}

void Absorber::update(State& state, Stepper& stepper) const {
  // Of the impedance of sound. At 1 the loop would not settle.
  constexpr double gain = 0.5;
  const std::vector<GaugeReading> readings = stepper.sum_momentum(state, slabs_);
  double outflow = 0;
  double area = 0;
  for (std::size_t i = 0; i < slabs_.size(); ++i) {
    const double layers = slabs_[i].cells.extent[slabs_[i].axis];
    const double flux = static_cast<double>(static_cast<Int64>(readings[i].total)) * momentum_unit / layers;
    outflow += faces_[i] % 2 == 0 ? -flux : flux;
    if (is_outlet_[i]) area += static_cast<double>(readings[i].cells) / layers;
  }
  // What lasts is not sound but the error of the slabs, and must leave the pressure as given.
  state.lasting_outflow += (outflow - state.lasting_outflow) * static_cast<double>(period_) / memory_steps_;
  state.outlet_surge = area > 0 ? gain * (outflow - state.lasting_outflow) / (area * sound_speed) : 0;
}

}  // namespace sim::lattice
