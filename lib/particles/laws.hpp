#pragma once

#include "particles/bulk.hpp"
#include "particles/elements.hpp"
#include "particles/kernels/encounters.hpp"

namespace sim::particles {

// What one stage says of terms that end, bonds that form and species that flow, with the kernels for those.
class Laws {
 public:
  Laws(Viewpoint& viewpoint, const Physics& physics, const Properties& properties, const StageElements& elements,
       std::size_t stage);

  // Null if there are no such laws.
  [[nodiscard]] const Program* program() const { return chores_ ? &chores_->program() : nullptr; }
  void load();

  [[nodiscard]] bool has_flows() const { return has_flows_; }
  [[nodiscard]] const std::vector<int>& mortal_parts() const { return mortal_parts_; }
  [[nodiscard]] int forming_rules() const { return static_cast<int>(formings_.size()); }
  [[nodiscard]] int formed_kind(int rule) const { return formings_[rule].kind; }

  // Before a step and after it. `next` has a column for each species.
  void queue_exchange(Int64 step, const Buffer& next) { queue_flow("exchange", step, next); }
  void queue_adoption(Int64 step, const Buffer& next) { queue_flow("adopt", step, next); }
  // After a step, once the part's terms are measured.
  void queue_judgement(int part, Int64 step, int* endings);
  void queue_courtship(int rule, int* partners, bool is_repeated);

 private:
  struct Forming {
    Search search;
    int kind;
    int most;
  };

  void read_endings(int part, const StageElements& elements);
  void read_forming(const scenario::Setting& kind);
  void read_species(const Properties& properties, std::size_t stage);
  // What the first of two particles gives the second in a step.
  Expression read_flux(const scenario::Setting& flux, std::size_t species);
  // Reads the search of a flux or a `form`, and tells the lists of it.
  [[nodiscard]] Search expect(const scenario::Setting& rule, const char* distance) const;
  void add_kernel(const std::string& name, const std::string& work, int number = -1);

  [[nodiscard]] Vicinity<AnyReal> vicinity(double reach, bool is_listed) const;
  [[nodiscard]] InStep in_step(Int64 step, int count) const;
  [[nodiscard]] std::vector<std::byte> numbers(Int64 step) const;
  void queue_flow(const std::string& name, Int64 step, const Buffer& next);

  Viewpoint& viewpoint_;
  const Physics& physics_;
  formula::Scope timed_;
  formula::Emitter emitter_;
  Program program_{"laws", {"particles/kernels/encounters.hpp"}};
  std::optional<Chores> chores_;
  std::vector<int> mortal_parts_;
  std::vector<Forming> formings_;
  bool has_flows_ = false;
  bool are_fluxes_listed_ = true;
  double flux_reach_ = 0;
};

}  // namespace sim::particles
