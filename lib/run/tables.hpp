#pragma once

#include <filesystem>

#include "sets/engine.hpp"

namespace sim::run {

scenario::Option table_options();

// `observe.tables`, each averaged over the observations from its `from` on.
class Tables {
 public:
  Tables(const scenario::Stages& stages, sets::Engine& engine, Device& device);

  [[nodiscard]] std::vector<Program> programs() const;
  void record(std::size_t stage, Int64 step, double time);
  void keep(io::StateArchive& archive);
  void write(const std::filesystem::path& folder) const;

 private:
  struct Table {
    std::string name;
    double from;
    std::vector<sets::TablePlan> plans;  // for each stage
    std::vector<double> sums;
    double observations = 0;
  };

  std::vector<Table> tables_;
};

}  // namespace sim::run
