#pragma once

#include "ensemble/kernels/system_element.hpp"

namespace sim::ensemble {

struct EditArguments : SystemArguments {
  Sheets stepped;  // with an adaptive method, `records` is a copy of these that has landed on `time`
  Layout layout;
  double time;
  double next_sample;
};

// One system as a user's kernel sees it.
class EditedSystem : public SystemElement {
 public:
  using Arguments = EditArguments;

  EditedSystem(const Arguments& edit, const double* numbers, Int64 system)
      : SystemElement(edit, numbers, system), edit_(edit), system_(system) {}

  [[nodiscard]] Int64 identity() const { return static_cast<Int64>(read(field::id)); }

  void set(int body, int which, double value) {
    if (!source.has(body)) return;
    if (!is_changed_) error_ = energy_drift(source, constants);
    is_changed_ = true;
    source.of(body, which) = value;
  }

  void stop(int cause) const {
    source[field::status] = cause;
    source[edit_.layout.fired(cause)] = edit_.time;
  }

  void finish() const {
    // The work that a kernel does is not the integrator's error.
    if (is_changed_) rebase_energy(source, constants, error_);
    source[field::needs_start] = 1;
    if (source.is_running()) source[field::look] = look::edited;
    if (edit_.stepped.records.data != edit_.records.data) replace_stepped();
  }

 private:
  // The copy watched for nothing, so what has been logged so far is taken from the system itself.
  void replace_stepped() const {
    const Record stepped{edit_.stepped.records.row(system_), source.bodies};
    const Record logged =
        stepped[field::time] > edit_.time ? Record{edit_.stepped.before.row(system_), source.bodies} : stepped;
    source[field::steps] = stepped[field::steps];
    source[field::next_step] = logged[field::next_step];
    source[field::signature] = logged[field::signature];
    source[field::next_sample] = edit_.next_sample;
    for (int body = 0; body < source.bodies; ++body) {
      source.of(body, body_field::crossed) = logged.of(body, body_field::crossed);
      const auto take_mark = [&](int mark, int monitor) {
        if (stepped.has_mark(body, mark) && source[edit_.layout.fired(monitor)] < never) source.add_mark(body, mark);
      };
      take_mark(mark::ejected, cause::ejection);
      take_mark(mark::distant, cause::distance);
    }
    stepped.copy_from(source, edit_.records.fields);
  }

  const Arguments& edit_;
  Int64 system_;
  double error_ = 0;
  bool is_changed_ = false;
};

}  // namespace sim::ensemble
