#pragma once

#include <filesystem>
#include <optional>

#include "scenario/option.hpp"

namespace sim::run {

scenario::Option sweep_options();

// A scenario file with --set applied. With a `sweep`, it stands for one scenario for each member.
class ScenarioFile {
 public:
  ScenarioFile(const std::filesystem::path& path, const std::vector<std::string>& sets);

  // 0 if there is no sweep.
  [[nodiscard]] std::size_t members() const { return members_; }
  // Each member's number, or the one that was asked for; or else just one nothing.
  [[nodiscard]] std::vector<std::optional<std::size_t>> select(std::optional<std::size_t> asked) const;
  // For a member, an override for each swept path.
  [[nodiscard]] std::vector<scenario::Node> choices(std::size_t member) const;
  // With no `sweep` in it. A member must be named if there is a sweep, and only then.
  [[nodiscard]] scenario::Node tree(std::optional<std::size_t> member) const;
  // Equal for sweeps that may share a folder: over the same paths, of the same physics.
  [[nodiscard]] std::string sweep_digest() const;

 private:
  void read_sweep(const std::vector<scenario::Node>& overrides);

  scenario::Node tree_;
  scenario::Node sweep_;
  std::size_t members_ = 0;
};

}  // namespace sim::run
