#include "run/engine_factory.hpp"

#include "core/text.hpp"
#include "coupling/engine.hpp"
#include "coupling/options.hpp"
#include "ensemble/clock.hpp"
#include "ensemble/engine.hpp"
#include "ensemble/options.hpp"
#include "lattice/engine.hpp"
#include "lattice/options.hpp"
#include "lattice/pace.hpp"
#include "objects/engine.hpp"
#include "particles/engine.hpp"
#include "particles/options.hpp"
#include "run/assembly.hpp"
#include "run/schema.hpp"

namespace sim::run {
namespace {

template <EngineMaker MakePhysics>
std::unique_ptr<sets::Engine> assembled(const sets::EngineContext& context) {
  return assemble(MakePhysics, context);
}

// A lattice or particles, and whatever must join them.
template <EngineMaker MakeAlone>
std::unique_ptr<sets::Engine> joined(const sets::EngineContext& context) {
  for (const scenario::Stage& stage : context.stages) {
    for (const char* engine : {"lattice", "particles"}) {
      if (stage[engine].is_given() && !context.stages.front()[engine].is_given())
        stage[engine].fail("cannot be brought in by a stage; it must be there from the start");
    }
    if (const scenario::Setting coupling = stage["particles"]["coupling"];
        coupling.is_given() && !stage["lattice"].is_given())
      coupling.fail("needs a 'lattice' for the particles to move in; add one, or remove it");
  }
  return coupling::is_needed(context.stages.front()) ? coupling::make_engine(context, schema()) : MakeAlone(context);
}

sets::StepLimit largest_lattice_step(const scenario::Stages& stages) {
  return coupling::largest_step(stages, schema());
}

scenario::Option particle_options() {
  scenario::Option options = particles::options();
  options.children.push_back(coupling::options());
  return options;
}

}  // namespace

std::span<const EngineKind> engine_kinds() {
  static const EngineKind kinds[] = {
      {"lattice",
       "MLUPS",
       lattice::options,
       largest_lattice_step,
       assembled<joined<lattice::make_engine>>,
       {},
       lattice::resolving_step},
      {"particles",
       "million particle-steps/s",
       particle_options,
       particles::largest_step,
       assembled<joined<particles::make_engine>>,
       {particles::part_names.begin(), particles::part_names.end()}},
      {"ensemble", "million system-steps/s", ensemble::options, ensemble::choose_tick,
       assembled<ensemble::make_engine>},
      {"objects", "million object-steps/s", objects::options, objects::largest_step, assembled<nullptr>},
  };
  return kinds;
}

const EngineKind& engine_named_by(const scenario::Node& root) {
  std::vector<std::string> names;
  const EngineKind* named = nullptr;
  for (const EngineKind& kind : engine_kinds()) {
    names.push_back(kind.name);
    // They come last, and go beside any other engine.
    if (kind.name == "objects" && named != nullptr) break;
    // A lattice takes particles in, and leads them.
    if (kind.name == "particles" && named != nullptr) continue;
    const scenario::Node* section = root.find(kind.name);
    if (section != nullptr && named != nullptr) {
      throw InputError(section->key_position, "'" + kind.name + "' cannot run with '" + named->name + "'; keep one");
    }
    if (section != nullptr) named = &kind;
  }
  if (named != nullptr) return *named;
  throw InputError(root.position, "there is nothing to simulate; add a section named " + join(names, " or "));
}

}  // namespace sim::run
