#pragma once

#include <deque>

#include "lattice/choices.hpp"
#include "lattice/state.hpp"

namespace sim::lattice {

// The lattice's settings for all stages, with everything that was left to `auto` decided.
class Plan {
 public:
  explicit Plan(const sets::EngineContext& context);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  // Makes the choices, which may paint the geometry.
  void decide(const sets::EngineContext& context, State& state);

  [[nodiscard]] const Method& method() const { return method_; }
  [[nodiscard]] const std::deque<Model>& models() const { return models_; }
  [[nodiscard]] const Scales& scales() const { return scales_; }
  [[nodiscard]] double memory(const Geometry& geometry) const;
  [[nodiscard]] std::vector<sets::Fact> facts(const Geometry& geometry) const;

 private:
  void choose_layout(const sets::EngineContext& context, const Geometry& geometry);
  [[nodiscard]] std::vector<Collision> collisions_used() const;

  Method method_;
  std::deque<Model> models_;
  Scales scales_;
  bool is_driven_by_velocity_ = false;
  std::string collision_reason_;
  std::string precision_reason_;
};

}  // namespace sim::lattice
