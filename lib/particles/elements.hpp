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
  Buffer is_mesh;
  Buffer chain_starts;
  Buffer chain_members;
  bool are_chains_listed = false;
  Buffer chain_places;  // among several ranks: those of the members of this rank's chains, their images and masses
  Buffer chain_images;
  Buffer chain_masses;

  void start(const Configuration& configuration);
  // Collective. The chains are dealt to the ranks, each of which is sent their members.
  ChainView<AnyReal> chains(int chain_count, int mass_column);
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
    Kind(std::function<int()> count, std::string type, std::function<void(formula::Scope&)> define,
         std::function<std::vector<std::byte>()> arguments)
        : count_(std::move(count)),
          type_(std::move(type)),
          define_(std::move(define)),
          arguments_(std::move(arguments)) {}

    std::function<parallel::Share()> find_share;

    [[nodiscard]] Int64 count() const override { return count_(); }
    [[nodiscard]] parallel::Share share() const override { return find_share(); }
    void define_variables(formula::Scope& scope) const override { define_(scope); }
    void declare(Program& program, formula::Emitter& emitter) const override;
    [[nodiscard]] std::vector<std::byte> arguments() const override { return arguments_(); }

   private:
    std::function<int()> count_;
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
