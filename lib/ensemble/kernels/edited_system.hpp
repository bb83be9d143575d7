#pragma once

#include "ensemble/kernels/system_element.hpp"
#include "ensemble/kernels/team.hpp"
#include "sets/kernels/edit.hpp"

namespace sim::ensemble {

// The records of one system or of a vector of them, with their bodies at hand. `Access` reads and writes their rows.
template <class Access, class Number, int Bodies>
struct HeldRecords {
  using Real = Number;
  static constexpr int bodies = Bodies;
  static constexpr bool keeps_in_registers = Bodies <= 5;

  Access access;
  Sheet sheet;
  Array<Array<Real, body_field::radius + 1>, Bodies> held;

  HeldRecords(const Access& rows, const Sheet& records) : access(rows), sheet(records) {
    repeat<Bodies, keeps_in_registers>([&](int body) {
      unroll<body_field::radius + 1>([&]<int Which>() { held[body][Which] = (*this)[field_of(body, Which)]; });
    });
  }

  Real operator[](int which) const { return access.read(sheet, which); }
  [[nodiscard]] Real mass(int body) const { return held[body][body_field::mass]; }
  [[nodiscard]] Real radius(int body) const { return held[body][body_field::radius]; }
  [[nodiscard]] Motion<Real> motion(int body) const {
    const auto& own = held[body];
    return {{own[0], own[1], own[2]}, {own[3], own[4], own[5]}};
  }

  void write(int which, Real value, MaskOf<Real> wanted) const { access.write(sheet, which, value, wanted); }
};

// Systems as a user's kernel sees them.
template <class Records>
class EditedSystem : public SystemView<Records> {
 public:
  using Number = typename Records::Real;
  using Mask = MaskOf<Number>;

  EditedSystem(const auto& access, const Sheet& sheet, const Constants& given, const Layout& layout)
      : SystemView<Records>{{access, sheet}, given}, after_{{access, sheet}, given}, layout_(layout) {}

  void set(int body, int which, Number value) {
    const Mask is_changed = sets::is_change(value) && !is_absent(this->source.motion(body));
    Number& held = after_.source.held[body][which];
    held = select(is_changed, value, held);
    this->source.write(field_of(body, which), value, is_changed);
    is_changed_ = is_changed_ || is_changed;
    if (which == body_field::mass) has_new_mass_ = has_new_mass_ || is_changed;
  }

  void stop(int cause, Number value) {
    is_stopped_ = sets::is_change(value);
    if (!any(is_stopped_)) return;
    this->source.write(field::status, splat<Number>(cause), is_stopped_);
    this->source.write(layout_.fired(cause), this->read(field::time), is_stopped_);
  }

  void finish() {
    if (!any(is_changed_)) return;
    // The work that a kernel does is not the integrator's error.
    auto baseline = Baseline<Number>::of(after_.energy(), this->energy_drift());
    this->source.write(field::energy, baseline.energy, is_changed_);
    this->source.write(field::energy_scale, baseline.scale, is_changed_);
    this->source.write(field::needs_start, splat<Number>(1), is_changed_);
    is_finite_ = absolute(baseline.energy) < never;
  }

  // After finish(). It holds unless the inspector would find nothing to do.
  template <class Model>
  [[nodiscard]] Mask wants_look(const double* numbers) const {
    Mask wants = has_new_mass_ || !is_finite_;
    if constexpr (Model::has_formulas || Model::watches_crossings)
      wants = wants || signature_of<Model>(after_, numbers) != this->read(field::signature);
    this->each_body(1, [&](int body) {
      const Number distance = squared(after_.source.motion(body).position - after_.source.motion(0).position);
      wants = wants || distance > this->read(field_of(body, body_field::outer_limit));
    });
    return wants && is_changed_;
  }

 protected:
  Mask is_changed_{};
  Mask is_stopped_{};

 private:
  SystemView<Records> after_;
  const Layout& layout_;
  Mask has_new_mass_{};
  Mask is_finite_{};
};

struct EditArguments : SystemArguments {
  Sheets stepped;  // `records` is a copy of these that has landed on `time`
  Layout layout;
  double time;
  double next_sample;
};

// With an adaptive method, a kernel changes the copy that has landed on its time. That then takes the system's place.
template <int Bodies>
class LandedSystem : public EditedSystem<HeldRecords<RowAccess, double, Bodies>> {
  using Base = EditedSystem<HeldRecords<RowAccess, double, Bodies>>;

 public:
  using Arguments = EditArguments;

  LandedSystem(const Arguments& edit, const double* /*numbers*/, Int64 system)
      : Base(RowAccess{system}, edit.records, edit.constants, edit.layout), edit_(edit), system_(system) {}

  [[nodiscard]] Int64 identity() const { return static_cast<Int64>(this->read(field::id)); }

  void finish() {
    if (!this->is_changed_ && !this->is_stopped_) return;
    Base::finish();
    const Record landed{edit_.records.row(system_), Bodies};
    landed[field::needs_start] = 1;
    if (landed.is_running()) landed[field::look] = look::edited;
    replace_stepped(landed);
  }

 private:
  void replace_stepped(const Record& landed) const {
    const Record stepped{edit_.stepped.records.row(system_), Bodies};
    const Record logged =
        stepped[field::time] > edit_.time ? Record{edit_.stepped.before.row(system_), Bodies} : stepped;
    landed[field::steps] = stepped[field::steps];
    landed[field::next_step] = logged[field::next_step];
    landed[field::next_sample] = edit_.next_sample;
    recall_events(landed, stepped, logged, edit_.layout);
    stepped.copy_from(landed, edit_.records.fields);
  }

  const Arguments& edit_;
  Int64 system_;
};

}  // namespace sim::ensemble
