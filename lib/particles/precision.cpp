#include "particles/precision.hpp"

#include <cmath>

#include "particles/state.hpp"

namespace sim::particles {
namespace {

// Of one type, as it was created.
struct Sample {
  std::vector<int> examples;
  double count = 0;
  double squared_speeds = 0;
};

std::vector<Sample> take_samples(const Configuration& all) {
  constexpr std::size_t most_examples = 64;
  std::vector<Sample> types(all.type_names.size());
  for (int id = 0; id < all.count(); ++id) {
    Sample& type = types[all.types[id]];
    if (type.examples.size() < most_examples) type.examples.push_back(id);
    ++type.count;
    for (const double speed : all.velocities[id]) type.squared_speeds += speed * speed / all.box->dimensions;
  }
  return types;
}

// The least that a formula comes to for one particle, if it is constant in time. If not, it may fall to anything.
double least(const Expression& value, const HostParticle& particle) {
  return value->varies_in_time ? 0 : value.evaluate({.variables = particle});
}

std::optional<std::string> flaw_of_single(const Physics& physics, const Pace& pace) {
  const scenario::Box& box = *physics.configuration().box;
  const Geometry geometry = geometry_of(box, false);
  const double tick = std::max({geometry.tick[0], geometry.tick[1], geometry.tick[2]});
  const double spacing = std::pow(box.volume() / physics.configuration().count(), 1.0 / box.dimensions);
  double length = physics.pairs.exist() ? physics.pairs.shortest : spacing;
  if (const Terms& bonds = physics.configuration().terms[1]; bonds.count() > 0) {
    const auto& positions = physics.configuration().positions;
    const auto gap = [&](int axis) {
      return positions[bonds.members[0]].at(axis) - positions[bonds.members[1]].at(axis);
    };
    length = std::min(length, std::hypot(gap(0), gap(1), gap(2)));
  }
  if (physics.integrators.minimises) return "a minimum needs it";
  if (tick > 1e-6 * length) return "32 bits are too coarse for so large a box";
  if (tick > 1e-3 * pace.slowest) return "some particles may move too little in a step for 32 bits";
  // A twelfth power of a length must fit.
  if (length < 0.05 || length > 50 || !Model(physics, false).suits_single_precision())
    return "the units are too far from 1 for single";
  return std::nullopt;
}

}  // namespace

std::vector<Pace> estimate_paces(const std::deque<Physics>& stages, const Properties& properties) {
  const std::vector<Sample> types = take_samples(stages.front().configuration());
  std::vector<double> squared_speeds;
  for (const Sample& type : types) squared_speeds.push_back(type.squared_speeds / type.count);
  std::vector<Pace> paces;
  for (const Physics& physics : stages) {
    const double dt = physics.stage().dt();
    Pace pace{std::numeric_limits<double>::infinity(), 0};
    for (std::size_t type = 0; type < types.size(); ++type) {
      const Integrators::OfType& motion = physics.integrators.types[type];
      if (motion.mobility == Mobility::fixed) continue;
      const std::optional<Expression>& held = motion.temperature ? motion.temperature : physics.pairs.temperature;
      for (const int id : types[type].examples) {
        const HostParticle particle = properties.host_particle(paces.size(), id);
        if (held)
          squared_speeds[type] = least(*held, particle) / properties.of_particle(paces.size(), mass_property, id);
        const double move = motion.mobility == Mobility::inertial
                                ? std::sqrt(squared_speeds[type]) * dt
                                : std::sqrt(2 * least(*held, particle) * dt /
                                            physics.integrators.mover[2].evaluate({.variables = particle}));
        const double known = std::isfinite(move) ? move : 0;
        pace = {std::min(pace.slowest, known), std::max(pace.fastest, known)};
      }
    }
    paces.push_back(pace);
  }
  return paces;
}

Precision choose_precision(const std::deque<Physics>& stages, const std::vector<Pace>& paces,
                           bool is_moved_by_kernels) {
  constexpr int few = 2000;
  const scenario::Setting asked = stages.front().stage()["compute"]["precision"];
  if (!asked.is("auto")) return {asked.is("double"), "given"};
  if (stages.front().configuration().count() < few) return {true, "it costs little for so few"};
  if (is_moved_by_kernels) return {true, "single could lose a kernel's small changes"};
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    if (const std::optional<std::string> flaw = flaw_of_single(stages[stage], paces[stage])) return {true, *flaw};
  }
  return {false, "it is enough here"};
}

}  // namespace sim::particles
