#pragma once

#include "device/program.hpp"
#include "formula/emitter.hpp"
#include "formula/procedure.hpp"
#include "scenario/stage.hpp"

namespace sim::sets {

// The work size of a user's kernel, unless it is set.
constexpr int usual_work_size = 512;

scenario::Option kernel_options();

// One of `kernels`, in one stage.
struct KernelSettings {
  scenario::Setting setting;
  std::vector<scenario::Setting> over;
  Int64 every;
  int threads;
  std::vector<formula::StatementSyntax> code;

  [[nodiscard]] bool is_over(const std::string& set_name) const;
  [[nodiscard]] formula::Procedure bind(const formula::Scope& scope, const formula::Abilities& abilities) const;
};

std::vector<KernelSettings> read_kernels(const scenario::Stage& stage);

// The variables that any kernel of any stage assigns, if it is over one of these sets.
std::vector<std::string> assigned_over(const scenario::Stages& stages, const std::vector<std::string>& set_names);

// A launch has only so much room for numbers. `position` is that of the last code that was emitted.
void require_room(const formula::Emitter& emitter, const Position& position);

}  // namespace sim::sets
