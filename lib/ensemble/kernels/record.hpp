#pragma once

#include "ensemble/kernels/vec.hpp"

// How systems lie in memory. Everything is a double, so that one kind of copy serves all.
namespace sim::ensemble {

// A row of fields for each system. Rows are interleaved in tiles, so that neighbouring threads read neighbouring words.
struct Sheet {
  static constexpr int tile = 32;

  double* data;
  Int64 fields;

  // Field f of the row is at [f*tile].
  [[nodiscard]] double* row(Int64 system) const { return data + system / tile * tile * fields + system % tile; }
};

// Why a system stopped, or what an event was. The monitors that are formulas follow the last.
namespace cause {
constexpr int none = 0, disabled = 1;
constexpr int not_finite = 2, step_collapse = 3, step_budget = 4, energy_limit = 5, unresolved = 6;
constexpr int ejection = 7, distance = 8, close_encounter = 9, collision = 10, crossing = 11, transit = 12;
constexpr int radial_velocity = 13;
constexpr int first_monitor = ejection, first_formula = 14, limit = first_formula + 32;
}  // namespace cause

// What the inspector has to look at before a system may go on.
namespace look {
constexpr int none = 0, instant = 1, step = 2, opening = 3, edited = 4;
}

namespace field {
enum : int {
  status,  // a cause
  time,
  steps,
  next_step,  // of an adaptive method
  look,
  needs_start,  // the integrator's own state is to be derived from this record
  energy,       // what it should be
  energy_scale,
  signature,    // of the formulas that hold and the orbits that cross
  next_sample,  // the time of the next radial velocity
  megno_growth,
  megno_sum,
  id,
  epoch,       // what its own clock read when the run began
  last_round,  // the step after which the integrator last ran kernels for it
  first_body
};
}  // namespace field

namespace body_field {
enum : int {
  motion,  // six fields, in the inertial frame
  mass = 6,
  radius,
  marks,
  crossed,      // a bit for each later body whose orbit it crosses
  bulk,         // (G m)^(2/3)
  outer_limit,  // the squared distance from the star at which a monitor wants a look
  count
};
}  // namespace body_field

namespace mark {
enum : int { absent = 1, ejected = 2, distant = 4 };
}

constexpr int most_bodies = 32;

constexpr int field_of(int body, int which) { return field::first_body + body * body_field::count + which; }

struct Layout {
  int bodies;
  int tangents;  // `bodies` with MEGNO, else 0
  int monitors;
  int inputs;

  [[nodiscard]] constexpr int tangent(int body) const { return field_of(bodies, 0) + 6 * body; }
  // When a monitor first fired.
  [[nodiscard]] constexpr int fired(int monitor) const { return tangent(tangents) + monitor - cause::first_monitor; }
  [[nodiscard]] constexpr int input(int index) const { return tangent(tangents) + monitors + index; }
  [[nodiscard]] constexpr int fields() const { return input(inputs); }
};

// One system as all but its integrator see it.
struct Record {
  using Real = double;

  double* row;
  int bodies;

  double& operator[](int which) const { return row[which * Sheet::tile]; }
  [[nodiscard]] double& of(int body, int which) const { return (*this)[field_of(body, which)]; }
  [[nodiscard]] double mass(int body) const { return of(body, body_field::mass); }
  [[nodiscard]] double radius(int body) const { return of(body, body_field::radius); }
  [[nodiscard]] bool is_running() const { return (*this)[field::status] == cause::none; }

  [[nodiscard]] Motion<double> motion_at(int first) const {
    const Record& at = *this;
    return {{at[first], at[first + 1], at[first + 2]}, {at[first + 3], at[first + 4], at[first + 5]}};
  }
  [[nodiscard]] Motion<double> motion(int body) const { return motion_at(field_of(body, body_field::motion)); }
  [[nodiscard]] Motion<double> from_star(int body) const { return motion(body) - motion(0); }

  void set_motion_at(int first, const Motion<double>& motion) const {
    const auto& [position, velocity] = motion;
    const Array<double, 6> values{position.x, position.y, position.z, velocity.x, velocity.y, velocity.z};
    for (int i = 0; i < 6; ++i) (*this)[first + i] = values[i];
  }
  void set_motion(int body, const Motion<double>& motion) const {
    set_motion_at(field_of(body, body_field::motion), motion);
  }

  [[nodiscard]] bool has_mark(int body, int which) const {
    return (static_cast<int>(of(body, body_field::marks)) & which) != 0;
  }
  void add_mark(int body, int which) const {
    of(body, body_field::marks) = static_cast<int>(of(body, body_field::marks)) | which;
  }
  [[nodiscard]] bool has(int body) const { return !has_mark(body, mark::absent); }

  // An absent body waits, massless, so far away that integrators need not know of it.
  void remove(int body) const {
    add_mark(body, mark::absent);
    of(body, body_field::mass) = 0;
    of(body, body_field::radius) = 0;
    set_motion(body, {{0x1p200 * body, 0, 0}, {}});
  }

  void copy_from(const Record& source, Int64 fields) const {
    for (int which = 0; which < fields; ++which) (*this)[which] = source[which];
  }
};

}  // namespace sim::ensemble
