#pragma once

#include "sets/engine.hpp"

namespace sim::sets {

// Several engines that stand as one. The first gives it its size.
class Group : public Engine {
 public:
  [[nodiscard]] Int64 size() const override { return members_.front()->size(); }
  [[nodiscard]] std::vector<Fact> facts() const override { return gather(&Engine::facts); }
  [[nodiscard]] std::vector<std::string> summary() const override { return gather(&Engine::summary); }
  [[nodiscard]] std::vector<Program> programs() const override { return gather(&Engine::programs); }
  [[nodiscard]] std::vector<Set> sets(std::size_t stage) const override { return gather(&Engine::sets, stage); }
  [[nodiscard]] std::vector<Placement> placements(std::size_t stage) const override {
    return gather(&Engine::placements, stage);
  }
  [[nodiscard]] std::vector<SnapshotPlan> snapshots(std::size_t stage) const override {
    return gather(&Engine::snapshots, stage);
  }

  [[nodiscard]] double memory() const override {
    double bytes = 0;
    for (const Engine* member : members_) bytes += member->memory();
    return bytes;
  }
  [[nodiscard]] bool grows() const override { return std::ranges::any_of(members_, &Engine::grows); }

  void define_observables(std::size_t stage, formula::Scope& scope, Measurements& measurements) override {
    for (Engine* member : members_) member->define_observables(stage, scope, measurements);
  }
  void start() override { std::ranges::for_each(members_, &Engine::start); }
  void begin_stage(std::size_t stage) override {
    for (Engine* member : members_) member->begin_stage(stage);
  }
  void after_kernels() override { std::ranges::for_each(members_, &Engine::after_kernels); }
  void check() override { std::ranges::for_each(members_, &Engine::check); }
  void keep(io::StateArchive& archive) override {
    for (Engine* member : members_) member->keep(archive);
  }
  void open_output(const std::filesystem::path& folder) override {
    for (Engine* member : members_) member->open_output(folder);
  }
  void close_output() override { std::ranges::for_each(members_, &Engine::close_output); }

 protected:
  std::vector<Engine*> members_;

 private:
  template <class Item, class... Arguments>
  [[nodiscard]] std::vector<Item> gather(std::vector<Item> (Engine::*list)(Arguments...) const,
                                         Arguments... arguments) const {
    std::vector<Item> all;
    for (const Engine* member : members_) all.append_range((member->*list)(arguments...));
    return all;
  }
};

}  // namespace sim::sets
