#pragma once

#include "io/vtk_image.hpp"
#include "lattice/kernels/cell_element.hpp"
#include "lattice/state.hpp"
#include "sets/snapshot.hpp"
#include "sets/user_fields.hpp"

namespace sim::lattice {

// Some fields over some cells, with the terms of each.
struct Picture {
  io::Image image;
  std::vector<std::vector<Expression>> terms;
};

// This rank's cells in a window of the lattice, solid ones included, as observables and snapshots see them during one
// stage.
class Cells : public sets::Elements {
 public:
  // `leaked` is an excess density that fluid cells hold but do not show.
  Cells(const Model& model, const State& state, const sets::UserFields& user_fields, Expression leaked)
      : model_(model),
        state_(state),
        user_fields_(user_fields),
        leaked_(std::move(leaked)),
        window_(grid().every_cell()),
        own_(grid().own_cells()) {}
  Cells(const Cells& whole, const FieldRange& window) : Cells(whole, window, overlap(window, whole.own_)) {}
  // `own` may reach into the halo.
  Cells(const Cells& whole, const FieldRange& window, const FieldRange& own)
      : model_(whole.model_),
        state_(whole.state_),
        user_fields_(whole.user_fields_),
        leaked_(whole.leaked_),
        window_(window),
        own_(own) {}

  [[nodiscard]] Int64 count() const override { return own_.count(); }
  [[nodiscard]] parallel::Share share() const override;
  void define_variables(formula::Scope& scope) const override;
  void declare(Program& program, formula::Emitter& emitter) const override;
  [[nodiscard]] std::vector<std::byte> arguments() const override { return bytes_of(fields()); }
  // Only for the window of the whole box.
  [[nodiscard]] std::vector<sets::WeightedElement> around(const std::vector<double>& point) const override;

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] CellFields fields() const;
  // `cells` first, then one for each mask.
  [[nodiscard]] std::vector<sets::Set> sets() const;
  [[nodiscard]] Expression velocity(int axis) const;
  // Of the fields that `names` lists, or of the usual ones.
  [[nodiscard]] Picture picture(const scenario::Setting& names) const;

 private:
  [[nodiscard]] const Grid& grid() const { return model_.method().grid; }
  [[nodiscard]] std::map<std::string, Expression> variables() const;

  const Model& model_;
  const State& state_;
  const sets::UserFields& user_fields_;
  Expression leaked_;
  FieldRange window_;
  FieldRange own_;
};

// The cells that a rank holds the user's fields of.
FieldRange cells_with_user_fields(const Grid& grid);
// `columns` are those of the fields, or of their spare.
CellArray array_of(const sets::UserFields& fields, void* columns, const Grid& grid);

// A member of the C++ type `Element`.
inline Expression member(const std::string& call) { return Expression::variable("element." + call); }

}  // namespace sim::lattice
