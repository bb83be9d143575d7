#include "ensemble/editor.hpp"

#include <fmt/core.h>

#include "ensemble/kernels/edited_system.hpp"

namespace sim::ensemble {

void SystemEditor::declare(Program& program, formula::Emitter& /*emitter*/) const {
  program.headers.emplace_back("ensemble/kernels/edited_system.hpp");
  program.code += fmt::format("using Subject = ensemble::LandedSystem<{}>;\n", roster_.layout.bodies);
}

std::map<std::string, sets::Writable> SystemEditor::writable() const {
  std::map<std::string, sets::Writable> all{{"stop()", {fmt::format("stop({}, value)", cause_)}}};
  for (int body = 0; body < roster_.layout.bodies; ++body) {
    const std::string prefix = roster_.population.body_names[body] + ".";
    const auto setter = [body](int which) { return fmt::format("set({}, {}, value)", body, which); };
    int which = body_field::motion;
    for (const char* name : {"x", "y", "z", "vx", "vy", "vz"}) all[prefix + name] = {setter(which++)};
    all[prefix + "mass"] = positive(setter(body_field::mass), body > 0);
    all[prefix + "radius"] = positive(setter(body_field::radius), true);
  }
  return all;
}

formula::Expression SystemEditor::is_live() const {
  return formula::Expression::call("==", {Roster::read(field::status), cause::none});
}

bool SystemEditor::adopt(const sets::KernelPass& pass) {
  if (model_.method().is_adaptive()) return false;
  model_.adopt(pass);
  return true;
}

std::vector<std::byte> SystemEditor::begin() {
  const std::vector<double>& samples = model_.watch().sample_times;
  const auto next_sample = std::ranges::upper_bound(samples, now_());
  return bytes_of(EditArguments{{state_.shown(), model_.rules().constants, roster_.layout.bodies},
                                state_.systems(),
                                roster_.layout,
                                now_(),
                                next_sample == samples.end() ? never : *next_sample});
}

}  // namespace sim::ensemble
