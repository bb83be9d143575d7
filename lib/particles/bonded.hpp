#pragma once

#include "particles/properties.hpp"

namespace sim::particles {

// What acts along the bonds, the angles or the dihedrals in one stage.
class Bonded {
 public:
  // With `is_editable`, each term has its own copy of every coefficient that does not vary in time.
  Bonded(const scenario::Stage& stage, int part, const Configuration& configuration, bool is_editable);

  // The slope of the energy along the shape's coordinate, and the energy. Empty if there are no terms.
  [[nodiscard]] const std::vector<Expression>& law() const { return law_; }
  // By name, each as a term of any kind sees it: NaN if its kind has none such.
  [[nodiscard]] std::map<std::string, Expression> coefficients() const;

  // How many coefficients each term holds for itself.
  [[nodiscard]] int columns() const { return columns_; }
  // -1 if this kind's terms do not hold that coefficient for themselves.
  [[nodiscard]] int column(int kind, std::string_view name) const;
  // By column and then by term, for terms of these kinds and labels.
  [[nodiscard]] std::vector<double> column_values(const std::vector<int>& kinds,
                                                  const std::vector<Int64>& labels) const;
  // Corrects those of a later stage. What kernels have made of a coefficient stays, unless the stage sets it anew.
  void keep_edits(std::vector<double>& values, const std::vector<int>& kinds, const Bonded& earlier,
                  const std::vector<double>& edited) const;
  [[nodiscard]] bool is_editable() const { return is_editable_; }

 private:
  struct Kind {
    std::vector<std::pair<std::string, Expression>> coefficients;
    std::vector<std::string> held_names;
    std::vector<Expression> held_values;  // formulas of the term's id
  };

  bool is_editable_;
  std::vector<Kind> kinds_;
  std::vector<Expression> law_;
  int columns_ = 0;
};

Expression kind_variable();

}  // namespace sim::particles
