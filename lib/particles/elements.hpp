#pragma once

#include "particles/kernels/edited.hpp"
#include "particles/stepper.hpp"

namespace sim::particles {

// What measuring needs, through all stages.
struct Viewpoint {
  World& world;
  // Closes the present step, once, and with a part's number measures its terms too.
  std::function<void(int part)> measure;
  bool marks_origins = false;
  Buffer origins;
  Buffer chain_of_id;
  Buffer chain_starts;
  Buffer chain_members;
  bool are_chains_listed = false;

  void start(const Configuration& configuration);
  // Brings the chains' members up to date.
  void list_chains(int chain_count);
  [[nodiscard]] ParticleView<AnyReal> particles() const;
  [[nodiscard]] TermView<AnyReal> terms(int part) const;
  // For a search this far about each particle.
  [[nodiscard]] EditView<AnyReal> neighbourhood(const Pairs& pairs, double reach) const;
};

// The sets of one stage, with their ready-made observables and their snapshots.
class StageElements {
 public:
  StageElements(Viewpoint& viewpoint, const Physics& physics, const Properties& properties, std::size_t stage);

  [[nodiscard]] std::vector<sets::Set> sets() const;
  // `pair_part` stands for the particles, and the chains have none.
  [[nodiscard]] std::optional<int> part_of(const sets::Elements& elements) const;
  void define_term(int part, formula::Scope& scope) const;
  void define_observables(formula::Scope& scope, sets::Measurements& measurements) const;
  [[nodiscard]] sets::SnapshotPlan snapshots() const;

 private:
  // Elements whose kernel type is named `type`, and whose variables `define` adds.
  class Kind : public sets::Elements {
   public:
    Kind(const int& count, std::string type, std::function<void(formula::Scope&)> define,
         std::function<std::vector<std::byte>()> arguments)
        : count_(count), type_(std::move(type)), define_(std::move(define)), arguments_(std::move(arguments)) {}

    [[nodiscard]] Int64 count() const override { return count_; }
    void define_variables(formula::Scope& scope) const override { define_(scope); }
    void declare(Program& program, formula::Emitter& emitter) const override;
    [[nodiscard]] std::vector<std::byte> arguments() const override { return arguments_(); }

   private:
    const int& count_;
    std::string type_;
    std::function<void(formula::Scope&)> define_;
    std::function<std::vector<std::byte>()> arguments_;
  };

  void define_particle(formula::Scope& scope) const;
  [[nodiscard]] Expression box_side(int axis) const;

  Viewpoint& viewpoint_;
  const Physics& physics_;
  const Properties& properties_;
  std::size_t stage_;
  std::deque<Kind> kinds_;  // particles, each part of terms, then chains
};

}  // namespace sim::particles
