#include <cmath>
#include <numeric>

#include "particles/creation.hpp"
#include "particles/kernels/noise.hpp"

namespace sim::particles {
namespace {

void heat_group(Configuration& all, const Creation::Heating& group, const Properties& properties,
                const std::vector<bool>& is_fixed, double freedoms, UInt32 seed) {
  const auto mass_of = [&](int row) {
    return is_fixed[all.types[row]] ? 0 : properties.of_particle(0, mass_property, row);
  };
  std::vector<Point> thermal(group.end - group.first);
#pragma omp parallel for
  for (int row = group.first; row < group.end; ++row) {
    if (is_fixed[all.types[row]]) continue;
    const auto normals = Noise<Lanes<double, 1>>(seed, creation_site, 0, all.id_at(row)).normals();
    for (int axis = 0; axis < all.box->dimensions; ++axis)
      thermal[row - group.first].at(axis) = normals[axis] / std::sqrt(mass_of(row));
  }
  std::array<double, 6> sums{};
  double& total_mass = sums[3];
  double& moving = sums[4];
  double& twice_kinetic = sums[5];
  const std::span momentum = std::span(sums).first(3);
  for (int row = group.first; row < group.end; ++row) {
    const double mass = mass_of(row);
    total_mass += mass;
    moving += mass > 0 ? 1 : 0;
    for (int axis = 0; axis < 3; ++axis) {
      momentum[axis] += mass * thermal[row - group.first].at(axis);
      twice_kinetic += mass * thermal[row - group.first].at(axis) * thermal[row - group.first].at(axis);
    }
  }
  parallel::sum_each(sums);
  if (moving == 0) return;
  // A particle by itself has no motion but its momentum.
  if (moving == 1) std::ranges::fill(momentum, 0);
  twice_kinetic -= std::inner_product(momentum.begin(), momentum.end(), momentum.begin(), 0.0) / total_mass;
  const double scale = std::sqrt(group.temperature * freedoms * moving / twice_kinetic);
  for (int row = group.first; row < group.end; ++row) {
    for (int axis = 0; axis < 3; ++axis)
      all.velocities[row].at(axis) += scale * (thermal[row - group.first].at(axis) - momentum[axis] / total_mass);
  }
}

}  // namespace

void add_heat(Creation& creation, const Properties& properties, const std::vector<bool>& is_fixed, double freedoms,
              double seed) {
  for (const Creation::Heating& group : creation.heatings) {
    heat_group(creation.configuration, group, properties, is_fixed, freedoms, static_cast<UInt32>(seed));
  }
}

}  // namespace sim::particles
