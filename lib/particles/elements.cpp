#include "particles/elements.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "particles/medium.hpp"
#include "particles/trajectory.hpp"

namespace sim::particles {
namespace {

const Expression always(1, formula::Type::condition);

Expression member(const std::string& name) { return Expression::variable("element." + name + "()"); }
Expression member(const std::string& name, int number) {
  return Expression::variable(fmt::format("element.{}({})", name, number));
}
std::vector<Expression> vector_member(const std::string& name) {
  return {member(name, 0), member(name, 1), member(name, 2)};
}

Expression squared(const std::string& name) {
  const std::vector<Expression> v = vector_member(name);
  return v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
}

// A Brownian particle's velocity is only its drift. Its thermal motion is that of its bath.
Expression with_brownian_heat(Expression twice_kinetic, const Physics& physics) {
  const std::vector<Integrators::OfType>& types = physics.integrators.types;
  for (std::size_t type = 0; type < types.size(); ++type) {
    if (types[type].mobility != Mobility::overdamped) continue;
    const Expression temperature = on_scenario_clock(types[type].temperature.value_or(0), physics.stage());
    twice_kinetic = choose(Expression::call("==", {type_variable(), static_cast<double>(type)}),
                           physics.configuration().box->dimensions * temperature, twice_kinetic);
  }
  return twice_kinetic;
}

}  // namespace

void Viewpoint::start(const Configuration& configuration) {
  Device& device = world.state.device;
  if (marks_origins) origins = device.allocate(3 * sizeof(double) * configuration.count());
  if (configuration.chain_count > 0) chain_of_id = upload_new(device, configuration.chains);
  if (std::vector<char> flags = configuration.is_mesh; !flags.empty()) {
    flags.resize(configuration.chain_count);
    is_mesh = upload_new(device, flags);
  }
}

TermView<AnyReal> Viewpoint::terms(int part) const {
  const TermStore& store = world.terms.at(part);
  return {store.measures.data<Array<AnyReal, 2>>(), store.kinds.data<int>(), store.coefficients.data<AnyReal>(),
          store.count, store.labels.data<Int64>()};
}

EditView<AnyReal> Viewpoint::neighbourhood(const Pairs& pairs, double reach) const {
  const State& state = world.state;
  if (reach > state.longest_reach()) {
    throw RunError(fmt::format(
        "by step {} the box has shrunk to less than twice the distance of a kernel's neighbours(), a flux or a 'form'",
        state.step));
  }
  const double skin = std::max(world.neighbours.reach() * state.status.scale - pairs.longest, 0.0);
  const double leash = std::min(skin, world.neighbours.widest_gap()) / 2;
  return {particles(), world.sorter.bins(reach, skin), world.sorter.range(reach + skin / 2), leash};
}

ParticleView<AnyReal> Viewpoint::particles() const {
  const State& state = world.state;
  return {state.store(), state.energies.data<Record<UInt64>>(), chain_of_id.data<int>(),
          origins.data<Array<double, 3>>(), state.status.scale};
}

void StageElements::Kind::declare(Program& program, formula::Emitter& /*emitter*/) const {
  program.headers.emplace_back("particles/kernels/elements.hpp");
  program.code += fmt::format("using Element = particles::{};\n", type_);
}

StageElements::StageElements(Viewpoint& viewpoint, const Physics& physics, const Properties& properties,
                             std::size_t stage)
    : viewpoint_(viewpoint), physics_(physics), properties_(properties), stage_(stage) {
  const Configuration& all = physics.configuration();
  const std::string real = "<" + viewpoint.world.state.real_name() + ">";
  kinds_.emplace_back([&viewpoint] { return viewpoint.world.state.count; }, "ParticleElement" + real,
                      [this](formula::Scope& scope) { define_particle(scope); },
                      [&viewpoint] {
                        viewpoint.measure(pair_part);
                        return bytes_of(viewpoint.particles());
                      });
  kinds_.back().find_share = [&viewpoint] { return viewpoint.world.state.share(); };
  for (const int part : term_parts) {
    const TermStore& terms = viewpoint.world.terms.at(part);
    kinds_.emplace_back([&terms] { return terms.own(); }, "TermElement" + real,
                        [this, part](formula::Scope& scope) { define_term(part, scope); },
                        [&viewpoint, part] {
                          viewpoint.measure(part);
                          return bytes_of(viewpoint.terms(part));
                        });
    kinds_.back().find_share = [&] { return terms.share(viewpoint.world.state); };
  }
  const auto define_chain = [](formula::Scope& scope) {
    define_id(scope);
    for (const char* name : {"end_to_end", "gyration_radius"}) scope.define(name, "the chain's own", member(name));
  };
  kinds_.emplace_back([&all] { return count_dealt_here(all.chain_count); }, "ChainElement" + real, define_chain,
                      [&] { return bytes_of(viewpoint.chains(all.chain_count, properties.column(mass_property))); });
  kinds_.back().find_share = [&all] { return share_dealt_here(all.chain_count); };
}

void StageElements::define_particle(formula::Scope& scope) const {
  const std::string meaning = "the particle's own";
  properties_.define_particle(stage_, scope);
  properties_.user_fields.define(scope);
  scope.define("chain", meaning, member("chain"));
  for (int axis = 0; axis < 3; ++axis) {
    const std::string letter = scenario::axis_names.at(axis);
    scope.define("f" + letter, meaning, member("force", axis));
    scope.define(letter + "_unwrapped", meaning, unwrapped_variable(axis));
  }
  properties_.define_type_names(scope);
}

void StageElements::define_term(int part, formula::Scope& scope) const {
  const std::string meaning = "the term's own";
  define_id(scope);
  scope.define("energy", meaning, member("energy"));
  scope.define(coordinate_names.at(part), meaning, member("coordinate"));
  for (const auto& [name, value] : physics_.bonded(part).coefficients())
    scope.define(name, "the potential's coefficient", on_scenario_clock(value, physics_.stage()));
}

std::vector<sets::Set> StageElements::sets() const {
  const Configuration& all = physics_.configuration();
  const Expression has_members = all.changes.removes ? Expression::call(">", {member("weight"), 0}) : always;
  std::vector<sets::Set> sets{{"particles", &kinds_.front(), always}, {"chains", &kinds_.back(), has_members}};
  const auto add_each = [&](const std::vector<std::string>& names, const Kind& elements, const Expression& number) {
    for (std::size_t i = 0; i < names.size(); ++i)
      sets.push_back({names[i], &elements, Expression::call("==", {number, static_cast<double>(i)})});
  };
  add_each(all.type_names, kinds_.front(), type_variable());
  for (const int part : term_parts) {
    sets.push_back({part_names.at(part), &kinds_[part], always});
    add_each(all.terms.at(part).kind_names, kinds_[part], kind_variable());
  }
  return sets;
}

std::optional<int> StageElements::part_of(const sets::Elements& elements) const {
  for (int part = 0; part < part_count; ++part) {
    if (&kinds_[part] == &elements) return part;
  }
  return std::nullopt;
}

Expression StageElements::box_side(int axis) const {
  return Expression::uniform([&state = viewpoint_.world.state, axis](const formula::Context&) {
    return state.box.size.at(axis) * state.status.scale;
  });
}

void StageElements::define_observables(formula::Scope& scope, sets::Measurements& measurements) const {
  const auto define = [&](const std::string& name, const std::function<Expression()>& value) {
    scope.define("particles." + name, {"the particles' observable", [value](const Position&) { return value(); }});
  };
  const auto total = [this, &measurements](const Expression& term) {
    return measurements.reduce("sum", kinds_.front(), term, always);
  };
  const Expression twice_kinetic = properties_.variable(stage_, mass_property) * squared("velocity");
  const Expression agitation = with_brownian_heat(twice_kinetic, physics_);
  const State& state = viewpoint_.world.state;
  const Expression volume = Expression::uniform([&state](const formula::Context&) { return state.volume(); });
  const auto as_it_goes = [this](const std::function<double()>& value) {
    if (!physics_.configuration().changes.count()) return Expression(value());
    return Expression::uniform([value](const formula::Context&) { return value(); });
  };
  const Expression count = as_it_goes([&state] { return state.total; });
  const Expression freedoms = as_it_goes([this, &state] { return std::max(physics_.freedoms(state.census), 1.0); });

  define("count", [=] { return Expression(count); });
  define("volume", [=]() -> const Expression& { return volume; });
  define("kinetic_energy", [=] { return total(twice_kinetic) / 2; });
  define("temperature", [=] { return total(agitation) / freedoms; });
  define("pressure",
         [=, &state] { return (total(agitation) + total(member("virial"))) / (state.box.dimensions * volume); });
  define("msd", [=, this] {
    if (!viewpoint_.marks_origins && viewpoint_.world.state.positions.size() > 0) {
      throw InputError("particles.msd needs the starting points to be kept; name it under observe.values");
    }
    viewpoint_.marks_origins = true;
    return total(squared("travelled")) / count;
  });
  Expression potential = on_scenario_clock(physics_.fields.wall_energy, physics_.stage());
  for (int part = 0; part < part_count; ++part) {
    const std::string plural = part_names.at(part);
    define(plural.substr(0, plural.size() - 1) + "_energy", [=] { return total(member("energy", part)); });
    potential = potential + member("energy", part);
  }
  define("potential_energy", [=] { return total(potential); });
}

sets::SnapshotPlan StageElements::snapshots() const {
  const io::Type real = viewpoint_.world.state.is_double ? io::Type::float64 : io::Type::float32;
  std::vector<Quantity> quantities;
  sets::SnapshotPlan plan{.elements = &kinds_.front()};
  const auto add = [&](const std::string& name, io::Type type, const std::vector<Expression>& terms) {
    if (std::ranges::contains(quantities, name, &Quantity::name)) return;
    quantities.push_back({name, type, terms.size()});
    plan.terms.push_back(terms);
  };
  // A position has more digits than a float holds, in either precision.
  add("position", io::Type::float64, vector_member("position"));
  add("image", io::Type::int32, vector_member("image"));
  const scenario::Setting save = physics_.stage()["output"]["save"];
  if (!save.is_given()) add("velocity", real, vector_member("velocity"));
  const std::vector<std::string>& own = properties_.user_fields.names();
  std::vector<std::string> valid{"position", "image", "velocity", "force", "mass", "radius", "charge"};
  valid.append_range(own);
  for (const scenario::Setting& item : save.items()) {
    const std::string name = std::ranges::contains(own, item.text()) ? item.text() : lower_case(item.text());
    if (!std::ranges::contains(valid, name))
      item.fail(fmt::format("cannot be '{}'. {}", item.text(), suggest(item.text(), valid)));
    if (name == "velocity" || name == "force") add(name, real, vector_member(name));
  }
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (!save.is_given() || std::ranges::contains(save.items(), own[i], &scenario::Setting::text))
      add(own[i], io::Type::float64, {sets::UserFields::variable(i)});
  }

  const Configuration& all = physics_.configuration();
  if (all.changes.count()) {
    add("id", io::Type::int64, {id_variable()});
    add("species", io::Type::int32, {type_variable()});
    if (all.chain_count > 0) add("chain", io::Type::int32, {member("chain")});
  }
  std::map<std::string, std::function<double(int)>> constants;
  for (int property = 0; property < property_count; ++property) {
    const std::string name = property_names.at(property);
    if (properties_.ever_changes(property) || all.changes.count()) {
      add(name, real, {properties_.variable(stage_, property)});
    } else {
      constants[name] = [this, property](int row) { return properties_.of_particle(0, property, row); };
    }
  }
  // A flat box has no depth, and readers divide by it.
  plan.terms.push_back(
      {box_side(0), 0, 0, 0, box_side(1), 0, 0, 0, physics_.configuration().box->dimensions == 3 ? box_side(2) : 1});
  plan_trajectory(plan, viewpoint_.world, all, quantities, constants);
  return plan;
}

}  // namespace sim::particles
