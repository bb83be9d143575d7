#include "lattice/editor.hpp"

#include <fmt/core.h>

#include "lattice/kernels/edited_cell.hpp"

namespace sim::lattice {
namespace {

class CellEditor : public sets::Editor {
 public:
  CellEditor(const Cells& cells, sets::UserFields& fields, const std::vector<sets::Set>& sets, EditHooks hooks)
      : cells_(cells), fields_(fields), hooks_(std::move(hooks)) {
    for (const Mask& mask : cells.model().physics().masks)
      has_solids_ |= !mask.fluid && std::ranges::contains(sets, mask.name, &sets::Set::name);
  }

  void declare(Program& program, formula::Emitter& emitter) const override {
    cells_.declare(program, emitter);
    program.headers.emplace_back("lattice/kernels/edited_cell.hpp");
    program.code += fmt::format("using Subject = lattice::EditedCell<Model, {}, {}, {}>;\n",
                                looks_around_ ? formula::halo : 0, swaps_ ? fields_.names().size() : 0, changes_state_);
  }

  [[nodiscard]] std::map<std::string, sets::Writable> writable() const override {
    std::map<std::string, sets::Writable> all = writable_fields(fields_);
    if (has_solids_) return all;
    const Method& method = cells_.model().method();
    const auto add = [&](const std::string& name, std::size_t place, double unit) {
      all[name] = {fmt::format("add({}, value)", place),
                   [unit](const Expression& before, const Expression& after) { return (after - before) / unit; }};
    };
    for (int axis = 0; axis < method.grid.dimensions(); ++axis)
      add(std::string("u") + scenario::axis_names.at(axis), axis, method.units.velocity());
    if (method.flows) add("pressure", 3, method.units.pressure());
    const std::vector<ScalarField>& scalars = cells_.model().physics().scalars;
    for (std::size_t i = 0; i < scalars.size(); ++i) add(scalars[i].name, 4 + i, 1);
    return all;
  }

  void extend(formula::Abilities& abilities, formula::Scope& /*own*/, formula::Scope& others) const override {
    abilities.axes = cells_.model().method().grid.dimensions();
    others.define("solid", "whether the cell is solid", Expression::call("!=", {member("is_solid()"), 0}));
  }

  [[nodiscard]] formula::Emitter::Arithmetic arithmetic() const override {
    return formula::Emitter::Arithmetic::vector;
  }

  void expect(const formula::Procedure& procedure) override {
    changes_state_ = changes_more_than(fields_, procedure);
    changes_mass_ = procedure.assigns("pressure");
    looks_around_ = procedure.others > 0;
    const bool looks_at_state =
        procedure.reads("vorticity") ||
        std::ranges::any_of(std::array{"velocity(", "excess_density(", "shear_rate(", "scalar("},
                            [&](const char* variable) { return procedure.reads_of_others(variable); });
    const bool looks_at_fields = looks_at_changed(fields_, procedure);
    // Carrying the other fields along must cost less than a second pass.
    const auto assigned =
        std::ranges::count_if(fields_.names(), [&](const auto& name) { return procedure.assigns(name); });
    needs_two_passes_ =
        (changes_state_ && looks_at_state) || (looks_at_fields && 2 * assigned < std::ssize(fields_.names()));
    swaps_ = looks_at_fields && !needs_two_passes_;
    if (swaps_) fields_.want_spare();
  }

  [[nodiscard]] bool needs_two_passes() const override { return needs_two_passes_; }
  // Nothing but kernels reads the fields.
  [[nodiscard]] bool may_run_ahead() const override { return !changes_state_; }

  std::vector<std::byte> begin() override {
    if (looks_around_) hooks_.before_looking_around();
    if (changes_state_) hooks_.before(changes_mass_);
    return bytes_of(
        EditedFields{cells_.fields(), array_of(fields_, fields_.spare(), cells_.model().method().grid).view});
  }

  void finish() override {
    if (swaps_) fields_.swap_with_spare();
    if (changes_state_) hooks_.after(changes_mass_);
  }

 private:
  const Cells& cells_;
  sets::UserFields& fields_;
  EditHooks hooks_;
  bool has_solids_ = false;
  bool changes_state_ = false;
  bool changes_mass_ = false;
  bool looks_around_ = false;
  bool needs_two_passes_ = false;
  bool swaps_ = false;  // the fields with their spare
};

}  // namespace

std::unique_ptr<sets::Editor> make_editor(const Cells& cells, sets::UserFields& fields,
                                          const std::vector<sets::Set>& sets, EditHooks hooks) {
  return std::make_unique<CellEditor>(cells, fields, sets, std::move(hooks));
}

bool has_edited_flow(const scenario::Stages& stages) {
  const scenario::Setting lattice = stages.front()["lattice"];
  std::vector<std::string> sets{"cells"};
  for (const scenario::Setting& mask : lattice["masks"].items()) sets.push_back(mask.name());
  return std::ranges::any_of(sets::assigned_over(stages, sets),
                             [fields = lattice["fields"].items()](const std::string& name) {
                               return !std::ranges::contains(fields, name, &scenario::Setting::name);
                             });
}

}  // namespace sim::lattice
