#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

namespace sim {

// Compiled kernels on disk, shared between processes without locks. A damaged or unwritable cache only costs time.
class KernelCache {
 public:
  explicit KernelCache(std::filesystem::path folder = default_folder()) : folder_(std::move(folder)) {}

  static std::filesystem::path default_folder();

  // `recipe` is all that goes into the compiler. With no `compiler` to name, any compiler's result will do.
  [[nodiscard]] std::optional<std::string> find(const std::string& recipe,
                                                const std::optional<std::string>& compiler) const;
  // Returns whether it could.
  [[nodiscard]] bool store(const std::string& recipe, const std::string& compiler, const std::string& binary) const;

  // Makes processes that name the same folder, on their own host's disk, take turns at each recipe.
  static void take_turns_in(const std::filesystem::path& folder);
  // The turn lasts as long as what this returns.
  [[nodiscard]] static std::shared_ptr<void> await_turn(const std::string& recipe);

 private:
  std::filesystem::path folder_;
};

}  // namespace sim
