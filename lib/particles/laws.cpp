#include "particles/laws.hpp"

#include <fmt/core.h>

#include <numbers>

#include "formula/derivative.hpp"
#include "formula/rewrite.hpp"

namespace sim::particles {
namespace {

Expression of_encounter(const std::string& member) { return Expression::variable("element." + member); }
Expression amount_of(const char* side, std::size_t species) {
  return of_encounter(fmt::format("{}.field({})", side, species));
}
Expression has_number(const Expression& value, int number) {
  return Expression::call("==", {value, static_cast<double>(number)});
}

Expression read_rate(const scenario::Setting& setting, const formula::Scope& scope) {
  Expression rate = setting.expression(scope);
  if (rate.is_constant() && rate->value < 0) setting.fail("cannot be negative");
  return rate;
}

}  // namespace

Laws::Laws(Viewpoint& viewpoint, const Physics& physics, const Properties& properties, const StageElements& elements,
           std::size_t stage)
    : viewpoint_(viewpoint), physics_(physics), timed_(physics.stage().timed_scope(physics.stage().dt())) {
  for (const int part : term_parts) read_endings(part, elements);
  // Both particles of a pair must come to the same numbers.
  timed_.set_draws(std::nullopt);
  for (const scenario::Setting& kind : physics.stage()["particles"]["bonds"].items()) {
    if (kind["form"].is_given()) read_forming(kind);
  }
  read_species(properties, stage);
  if (program_.entries.empty()) return;
  program_.code = fmt::format("struct Laws {{\n  static constexpr int number_count = {}, species = {};\n{}}};\n",
                              emitter_.count(), properties.species_count, program_.code);
  chores_.emplace(viewpoint.world.state.device, std::move(program_));
}

void Laws::load() {
  if (chores_) chores_->load();
}

void Laws::add_kernel(const std::string& name, const std::string& work, int number) {
  const std::string suffix = number < 0 ? "" : std::to_string(number);
  program_.entries.push_back(
      {name + suffix, fmt::format("particles::ForEachInStep<particles::{}<{}{}{}>, Laws>", work,
                                  viewpoint_.world.state.real_name(), number < 0 ? "" : ", ", suffix)});
}

void Laws::read_endings(int part, const StageElements& elements) {
  formula::Scope scope(&timed_);
  elements.define_term(part, scope);
  Expression chance = 0;
  for (const scenario::Setting& kind : physics_.stage()["particles"][part_names.at(part)].items()) {
    Expression own = 0;
    if (const scenario::Setting setting = kind["half_life"]; setting.is_given()) {
      const Expression half_life = setting.expression(scope);
      if (half_life.is_constant() && !(half_life->value > 0)) setting.fail("must be positive");
      own = 1 - Expression::call("exp", {-std::numbers::ln2 * physics_.stage().dt() / half_life});
    }
    if (kind["break_when"].is_given()) own = choose(kind["break_when"].condition(scope), 1, own);
    if (own.is_zero()) continue;
    const std::vector<std::string>& names = physics_.configuration().terms.at(part).kind_names;
    const auto number = static_cast<int>(std::ranges::find(names, kind.name()) - names.begin());
    chance = choose(has_number(kind_variable(), number), own, chance);
  }
  if (chance.is_zero() || !physics_.has(part)) return;
  mortal_parts_.push_back(part);
  program_.code += emitter_.function("ending", {chance}, part);
  add_kernel("judge", "JudgeTerms", part);
}

Search Laws::expect(const scenario::Setting& rule, const char* distance) const {
  const Search search = read_search(physics_.stage(), physics_.configuration(), rule, distance);
  if (const double longest = viewpoint_.world.state.longest_reach(); search.reach > longest)
    rule[distance].fail(fmt::format("cannot be more than half of the periodic box, which is {:.6g}", longest));
  viewpoint_.world.neighbours.expect_searches(search.reach, 1);
  return search;
}

Vicinity<AnyReal> Laws::vicinity(double reach, bool is_listed) const {
  return {viewpoint_.neighbourhood(physics_.pairs, reach),
          is_listed ? viewpoint_.world.neighbours.lists() : NeighbourRows{}, reach};
}

void Laws::read_forming(const scenario::Setting& kind) {
  const scenario::Setting form = kind["form"];
  const scenario::Setting most = form["max_per_particle"];
  const std::vector<std::string>& names = physics_.configuration().terms[1].kind_names;
  constexpr int unlimited = std::numeric_limits<int>::max();
  Expression chance = 1;
  if (form["rate"].is_given()) {
    formula::Scope scope(&timed_);
    scope.define("r", "the distance between the two", of_encounter("distance()"));
    chance = 1 - Expression::call("exp", {-physics_.stage().dt() * read_rate(form["rate"], scope)});
  }
  program_.code += emitter_.function("forming", {chance}, forming_rules());
  add_kernel("court", "ChoosePartners", forming_rules());
  formings_.push_back(
      {expect(form, "within"), static_cast<int>(std::ranges::find(names, kind.name()) - names.begin()),
       most.is_given() ? static_cast<int>(most.integer(physics_.stage().constants(), 0, unlimited)) : unlimited});
}

Expression Laws::read_flux(const scenario::Setting& flux, std::size_t species) {
  const Search search = expect(flux, "cutoff");
  const Array<int, 2> types = search.types;
  const double cutoff = search.reach;
  are_fluxes_listed_ &= physics_.pairs.lists(search);
  flux_reach_ = std::max(flux_reach_, cutoff);
  const bool is_fick = flux["kind"].is("fick");
  if (is_fick) flux.reject({"target"}, "goes with 'kind: secrete' or 'kind: uptake'");
  const Expression target = is_fick ? 0 : flux["target"].expression(timed_);
  const Expression weight = physics_.stage().dt() * read_rate(flux["k"], timed_) *
                            Expression::call("max", {1 - of_encounter("distance()") * (1 / cutoff), 0});
  const auto passed = [&](const char* a, const char* b) {
    const Expression first = amount_of(a, species);
    const Expression second = amount_of(b, species);
    // Within one type each pair is met in both orders, and Fick's flux counts once.
    const Expression drive = is_fick                      ? (first - second) * (types[0] == types[1] ? 0.5 : 1)
                             : flux["kind"].is("secrete") ? first - target
                                                          : (second - target) * first;
    const auto is_of_type = [&](const char* side, int type) {
      return has_number(of_encounter(std::string(side) + ".type()"), type);
    };
    return choose(Expression::call("and", {is_of_type(a, types[0]), is_of_type(b, types[1])}), weight * drive, 0);
  };
  return passed("own", "other") - passed("other", "own");
}

void Laws::read_species(const Properties& properties, std::size_t stage) {
  const scenario::Setting section = physics_.stage()["particles"]["species"];
  const std::span names = std::span(properties.user_fields.names()).first(properties.species_count);
  formula::Scope scope(&timed_);
  properties.define_particle(stage, scope);
  properties.user_fields.define(scope);
  properties.define_type_names(scope);
  std::vector<Expression> flows(2 * names.size());
  std::vector<Expression> kept(names.size(), 1);
  for (const scenario::Setting& entry : section.items()) {
    const std::size_t species = std::ranges::find(names, entry.name()) - names.begin();
    if (species == names.size()) entry.fail("is new; every species must be there in the first stage");
    const Expression decay = read_rate(entry["decay"], scope);
    if (formula::reads(decay, ".velocity(")) entry["decay"].fail("cannot depend on the velocity; use a kernel");
    kept[species] = Expression::call("exp", {-physics_.stage().dt() * decay});
    Expression& given = flows[2 * species];
    for (const scenario::Setting& flux : entry["fluxes"].items()) given = given + read_flux(flux, species);
    flows[2 * species + 1] = formula::derivative(given, amount_of("own", species));
    has_flows_ |= !decay.is_zero() || !given.is_zero();
  }
  if (!has_flows_) return;
  program_.code += emitter_.function("flow", flows);
  program_.code += emitter_.function("kept", kept);
  add_kernel("exchange", "Exchange");
  add_kernel("adopt", "AdoptAmounts");
}

InStep Laws::in_step(Int64 step, int count) const {
  return {viewpoint_.world.state.status_on_device.data<Status>(), step, count,
          static_cast<UInt32>(physics_.stage().seed())};
}

std::vector<std::byte> Laws::numbers(Int64 step) const {
  std::vector<std::byte> bytes;
  emitter_.append_numbers<double>(bytes, static_cast<double>(step));
  return bytes;
}

void Laws::queue_flow(const std::string& name, Int64 step, const Buffer& next) {
  const State& state = viewpoint_.world.state;
  if (name == "exchange" && flux_reach_ > 0) viewpoint_.world.refresh(Ghosts::fields);
  chores_->queue(
      name, state.count,
      FlowArguments<AnyReal>{
          in_step(step, state.count), vicinity(flux_reach_, are_fluxes_listed_), {next.data(), state.padded}},
      numbers(step));
}

void Laws::queue_judgement(int part, Int64 step, int* endings) {
  const int count = viewpoint_.world.terms.at(part).count;
  chores_->queue("judge" + std::to_string(part), count,
                 EndingArguments<AnyReal>{in_step(step, count), viewpoint_.terms(part), endings}, numbers(step + 1));
}

void Laws::queue_courtship(int rule, int* partners, bool is_repeated) {
  const World& world = viewpoint_.world;
  const auto& [search, kind, most] = formings_[rule];
  const bool has_kinds = physics_.configuration().terms[1].kind_names.size() > 1;
  world.refresh(Ghosts::positions);
  chores_->queue("court" + std::to_string(rule), world.state.count,
                 CourtshipArguments<AnyReal>{
                     in_step(world.state.step, world.state.count), vicinity(search.reach, physics_.pairs.lists(search)),
                     world.terms[1].links.by_id(), has_kinds ? world.terms[1].kinds.data<int>() : nullptr, partners,
                     search.types, kind, most, is_repeated},
                 numbers(world.state.step));
}

}  // namespace sim::particles
