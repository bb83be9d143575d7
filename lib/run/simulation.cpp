#include "run/simulation.hpp"

#include "run/assembly.hpp"

namespace sim {

Simulation::Simulation(const run::Request& request)
    : scenario_(request),
      device_(open_device(scenario_.device_request())),
      job_(scenario_, *device_, device_->target(), true) {
  if (scenario_.stages().size() > 1) scenario_["stages"].fail("cannot be used by a program that steps for itself");
  device_->compiler().prepare(job_.engine().programs());
  job_.engine().start();
}

void Simulation::advance(Int64 steps) {
  if (steps < 0) throw InputError("cannot advance by a negative number of steps");
  if (steps > 0) job_.engine().advance(steps, false);
  step_ += steps;
}

double Simulation::measure(const std::string& formula) {
  run::ObservableScope names(scenario_.stages().front(), 0, job_.engine(), *device_);
  const formula::Syntax syntax = formula::parse(formula, {std::make_shared<Source>(Source{formula, formula, false})});
  const formula::Expression value = formula::Binder("measure", names.extension()).bind(syntax, names.scope());
  job_.engine().check();
  return value.evaluate({.step = static_cast<double>(step_)});
}

particles::Part& Simulation::part(int number) {
  auto* engine = dynamic_cast<particles::ParticleEngine*>(&run::main_engine(job_.engine()));
  if (engine == nullptr) throw InputError("the scenario has no particles");
  const auto open = [this](Backend backend) -> Device& {
    return backend == device_->target().backend ? *device_ : job_.other_device(backend);
  };
  return parts_.try_emplace(number, *engine, number, open, scenario_.device_request().index.value_or(0)).first->second;
}

}  // namespace sim
