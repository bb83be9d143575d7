#include "lattice/editor.hpp"

#include <fmt/core.h>

namespace sim::lattice {
namespace {

class CellEditor : public sets::Editor {
 public:
  CellEditor(const Cells& cells, const std::vector<sets::Set>& sets, EditHooks hooks)
      : cells_(cells), hooks_(std::move(hooks)) {
    for (const Mask& mask : cells.model().physics().masks)
      has_solids_ |= !mask.fluid && std::ranges::count(sets, mask.name, &sets::Set::name) > 0;
  }

  void declare(Program& program, formula::Emitter& emitter) const override {
    cells_.declare(program, emitter);
    program.headers.emplace_back("lattice/kernels/edited_cell.hpp");
    program.code += "using Subject = lattice::EditedCell<Model>;\n";
  }

  [[nodiscard]] std::map<std::string, sets::Writable> writable() const override {
    std::map<std::string, sets::Writable> all = writable_fields(cells_.user_fields());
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

  [[nodiscard]] bool derives_from_others(const formula::Procedure& procedure) const override {
    return procedure.reads("vorticity");
  }

  void expect(const formula::Procedure& procedure) override {
    changes_state_ = changes_more_than(cells_.user_fields(), procedure);
    changes_mass_ = procedure.assigns("pressure");
    looks_around_ = procedure.others > 0;
  }

  std::vector<std::byte> begin() override {
    if (looks_around_) hooks_.before_looking_around();
    if (changes_state_) hooks_.before(changes_mass_);
    return cells_.arguments();
  }

  void finish() override {
    if (changes_state_) hooks_.after(changes_mass_);
  }

 private:
  const Cells& cells_;
  EditHooks hooks_;
  bool has_solids_ = false;
  bool changes_state_ = false;
  bool changes_mass_ = false;
  bool looks_around_ = false;
};

}  // namespace

std::unique_ptr<sets::Editor> make_editor(const Cells& cells, const std::vector<sets::Set>& sets, EditHooks hooks) {
  return std::make_unique<CellEditor>(cells, sets, std::move(hooks));
}

bool has_edited_flow(const scenario::Stages& stages) {
  const scenario::Setting lattice = stages.front()["lattice"];
  std::vector<std::string> sets{"cells"};
  for (const scenario::Setting& mask : lattice["masks"].items()) sets.push_back(mask.name());
  return std::ranges::any_of(sets::assigned_over(stages, sets),
                             [fields = lattice["fields"].items()](const std::string& name) {
                               return std::ranges::count(fields, name, &scenario::Setting::name) == 0;
                             });
}

}  // namespace sim::lattice
