#pragma once

#include "particles/forecast.hpp"
#include "particles/sorter.hpp"

namespace sim::particles {

class Domain;

// The neighbour lists. They reach a skin beyond the cutoff, and are rebuilt before any pair can have crossed it.
class Neighbours {
 public:
  Neighbours(State& state, Sorter& sorter) : forecast(state), state_(state), sorter_(sorter) {}

  [[nodiscard]] Program program(const Pairs& pairs, Backend backend) const;
  // `usual_move` is how far a particle goes in a step, or 0 if that is not known.
  [[nodiscard]] double memory(const Pairs& pairs, double usual_move) const;

  void expect_searches(double reach, Int64 every) { forecast.expect_searches(reach, every); }

  void begin_stage(const Pairs& pairs, double usual_move, LinkTable excluded);
  // Queues a sort and new lists. If their pool turns out too small, they halt the steps behind them.
  // `is_early` says that the particles or the exclusions have changed, so the lists did not live out their skin.
  void rebuild(std::vector<const LinkTable*> tables, bool is_early = false);
  // After the status is fetched. If the pool was too small, queues the lists again with more, and returns true.
  bool grow_if_short();
  // After the state. The lists are not saved, since sorting and searching at the anchors makes the same ones again.
  void keep(io::StateArchive& archive, std::vector<const LinkTable*> tables);

  [[nodiscard]] NeighbourRows lists() const { return {rows.data<Row>(), entries.data<int>(), capacity_}; }
  // As `StepArguments` wants it.
  [[nodiscard]] double reach() const { return reach_; }
  // A box that grows widens the gap between the longest cutoff and its reach by more than that of a shorter one.
  [[nodiscard]] double widest_gap() const;
  // How many steps the lists are likely to last from now.
  [[nodiscard]] Int64 steps_left() const;
  // Counts the rebuilds.
  [[nodiscard]] Int64 version() const { return version_; }
  LinkTable& excluded() { return excluded_; }

  Forecast forecast;
  Buffer rows;
  Buffer entries;
  Domain* domain = nullptr;  // if there are several ranks
  double widest_skin = std::numeric_limits<double>::infinity();

 private:
  [[nodiscard]] double typical_reach() const;
  void learn_from_lists(bool is_early);
  void sort(const std::vector<const LinkTable*>& tables);
  void fit_rows();
  void make_room(double neighbours, UInt64 pool);
  void send_reaches();
  void queue_lists();
  void complete_lists();

  State& state_;
  Sorter& sorter_;
  const Pairs* pairs_ = nullptr;
  LinkTable excluded_;
  Kernel kernel_;
  Kernel warp_kernel_;
  Buffer reaches_;
  double skin_ = 0;
  double reach_ = 0;
  Int64 built_at_ = -1;
  double built_scale_ = 1;
  int built_count_ = 0;
  bool has_lists_ = false;
  int rows_filled_ = 0;  // at most, by any list so far
  Int64 version_ = 0;
  int capacity_ = 0;
  UInt64 pool_size_ = 0;
};

}  // namespace sim::particles
