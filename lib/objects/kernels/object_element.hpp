#pragma once

#include "sets/kernels/user_fields.hpp"

namespace sim::objects {

// One object as observables and snapshots see it.
template <class Stored>
class ObjectElement {
 public:
  using Arguments = sets::FieldColumns;

  ObjectElement(const Arguments& columns, const double* /*numbers*/, Int64 id) : columns_(columns), id_(id) {}

  [[nodiscard]] double id() const { return static_cast<double>(id_); }
  [[nodiscard]] double field(int number) const { return columns_.at<Stored>(number, id_); }

 private:
  const Arguments& columns_;
  Int64 id_;
};

}  // namespace sim::objects
