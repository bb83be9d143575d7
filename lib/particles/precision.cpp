#include "particles/precision.hpp"

#include <cmath>

#include "formula/rewrite.hpp"
#include "particles/state.hpp"

namespace sim::particles {
namespace {

constexpr std::size_t most_examples = 64;

// Of one type, as it was created.
struct Sample {
  std::vector<int> examples;  // rows
  double squared_speeds = 0;
};

std::vector<Sample> take_samples(const Configuration& all) {
  std::vector<Sample> types(all.type_names.size());
  for (int row = 0; row < all.count(); ++row) {
    Sample& type = types[all.types[row]];
    if (type.examples.size() < most_examples) type.examples.push_back(row);
    const auto& [x, y, z] = all.velocities[row];
    type.squared_speeds += x * x + y * y + z * z;
  }
  for (Sample& type : types) type.squared_speeds = parallel::sum(type.squared_speeds) / all.box->dimensions;
  return types;
}

// The first of a type, on whichever ranks they are.
std::vector<HostParticle> examples_of(const Sample& type, const Properties& properties, std::size_t stage) {
  std::vector<HostParticle> examples;
  for (const int row : type.examples) examples.push_back(properties.host_particle(stage, row));
  examples = parallel::concatenate(examples);
  std::ranges::sort(examples, {}, [](const HostParticle& particle) { return particle[id_slot]; });
  examples.resize(std::min(examples.size(), most_examples));
  return examples;
}

double mass_of(const HostParticle& particle) { return particle[id_slot + 2 + mass_property]; }

// The least that a formula comes to for one particle, if it is constant in time. If not, it may fall to anything.
double least(const Expression& value, const HostParticle& particle) {
  return value->varies_in_time ? 0 : value.evaluate({.variables = particle});
}

// Of the outside forces, each taken at its strongest among some particles. It is infinite if none is known to act.
double faintest_acceleration(const Fields& fields, const std::vector<HostParticle>& particles) {
  double faintest = std::numeric_limits<double>::infinity();
  for (const Expression& force : fields.outside_components) {
    if (formula::reads(force, ".field(") || formula::reads(force, ".unwrapped(")) continue;
    double strongest = 0;
    for (const HostParticle& particle : particles)
      strongest = std::max(strongest, std::abs(force.evaluate({.variables = particle})) / mass_of(particle));
    if (strongest > 0) faintest = std::min(faintest, strongest);
  }
  return faintest;
}

std::optional<std::string> flaw_of_single(const Physics& physics, const Pace& pace) {
  const scenario::Box& box = *physics.configuration().box;
  const Geometry geometry = geometry_of(box, false);
  const double tick = std::max({geometry.tick[0], geometry.tick[1], geometry.tick[2]});
  const double spacing = std::pow(box.volume() / physics.configuration().total(), 1.0 / box.dimensions);
  double length = physics.pairs.exist() ? physics.pairs.shortest : spacing;
  if (const Terms& bonds = physics.configuration().terms[1]; bonds.total() > 0) {
    const std::vector<int> ends = parallel::concatenate(
        bonds.hand.row_of(0, bonds.count()) < 0 ? std::vector<int>() : std::vector{bonds.members[0], bonds.members[1]});
    const Point from = physics.configuration().position_of(ends[0]);
    const Point to = physics.configuration().position_of(ends[1]);
    length = std::min(length, std::hypot(from[0] - to[0], from[1] - to[1], from[2] - to[2]));
  }
  if (physics.integrators.minimises) return "a minimum needs it";
  if (tick > 1e-6 * length) return "32 bits are too coarse for so large a box";
  if (tick > 1e-3 * pace.slowest) return "some particles may move too little in a step for 32 bits";
  // A velocity is rounded by up to 1e-7 of itself in each step, and alike in each if nothing else changes it.
  if (pace.faintest_change < 5e-5) return "a friction or an outside force is too faint for single";
  // A twelfth power of a length must fit.
  if (length < 0.05 || length > 50 || !Model(physics, false).suits_single_precision())
    return "the units are too far from 1 for single";
  return std::nullopt;
}

}  // namespace

std::vector<Pace> estimate_paces(const std::deque<Physics>& stages, const Properties& properties) {
  const std::vector<Sample> types = take_samples(stages.front().configuration());
  std::vector<double> squared_speeds;
  for (std::size_t type = 0; type < types.size(); ++type)
    squared_speeds.push_back(types[type].squared_speeds / stages.front().configuration().census[type]);
  std::vector<Pace> paces;
  for (const Physics& physics : stages) {
    const double dt = physics.stage().dt();
    Pace pace{std::numeric_limits<double>::infinity(), 0};
    for (std::size_t type = 0; type < types.size(); ++type) {
      const Integrators::OfType& motion = physics.integrators.types[type];
      if (motion.mobility == Mobility::fixed) continue;
      const std::optional<Expression>& held = motion.temperature ? motion.temperature : physics.pairs.temperature;
      const bool has_inertia = motion.mobility == Mobility::inertial;
      const std::vector<HostParticle> examples = examples_of(types[type], properties, paces.size());
      for (const HostParticle& particle : examples) {
        const double mass = mass_of(particle);
        if (held) squared_speeds[type] = least(*held, particle) / mass;
        const double friction = physics.integrators.mover[2].evaluate({.variables = particle});
        const double move =
            has_inertia ? std::sqrt(squared_speeds[type]) * dt : std::sqrt(2 * least(*held, particle) * dt / friction);
        const double known = std::isfinite(move) ? move : 0;
        const double drag = has_inertia && friction > 0 ? friction * dt / mass : 1;
        pace = {std::min(pace.slowest, known), std::max(pace.fastest, known), std::min(pace.faintest_change, drag)};
      }
      const double kick = faintest_acceleration(physics.fields, examples) * dt / std::sqrt(squared_speeds[type]);
      if (has_inertia) pace.faintest_change = std::min(pace.faintest_change, kick);
    }
    paces.push_back(pace);
  }
  return paces;
}

Precision choose_precision(const std::deque<Physics>& stages, const std::vector<Pace>& paces,
                           bool is_edited_by_kernels) {
  constexpr int few = 2000;
  const scenario::Setting asked = stages.front().stage()["compute"]["precision"];
  if (!asked.is("auto")) return {asked.is("double"), "given"};
  if (stages.front().configuration().total() < few) return {true, "it costs little for so few"};
  if (is_edited_by_kernels) return {true, "single could lose a kernel's small changes"};
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    if (const std::optional<std::string> flaw = flaw_of_single(stages[stage], paces[stage])) return {true, *flaw};
  }
  return {false, "it is enough here"};
}

}  // namespace sim::particles
