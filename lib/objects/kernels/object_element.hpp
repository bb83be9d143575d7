#pragma once

#include "sets/kernels/user_fields.hpp"

namespace sim::objects {

struct ObjectArguments {
  sets::FieldColumns columns;
  Int64 first_id;
};

// One object as observables and snapshots see it.
template <class Stored>
class ObjectElement {
 public:
  using Arguments = ObjectArguments;

  ObjectElement(const Arguments& arguments, const double* /*numbers*/, Int64 place)
      : arguments_(arguments), place_(place) {}

  [[nodiscard]] double id() const { return static_cast<double>(arguments_.first_id + place_); }
  [[nodiscard]] double field(int number) const { return arguments_.columns.at<Stored>(number, place_); }

 private:
  const Arguments& arguments_;
  Int64 place_;
};

}  // namespace sim::objects
