#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "device/kernel_cache.hpp"
#include "device/program.hpp"

namespace sim {

// Turns programs into binaries for one target, through the kernel cache. It needs no such device to be present.
class Compiler {
 public:
  explicit Compiler(Target target) : target_(std::move(target)) {}
  Compiler(const Compiler&) = delete;
  Compiler& operator=(const Compiler&) = delete;
  virtual ~Compiler() = default;

  [[nodiscard]] const Target& target() const { return target_; }
  // Writes each program's source, and the headers that they include, into a folder.
  void keep_sources(const std::vector<Program>& programs, const std::filesystem::path& folder) const;

  // Compiles, side by side, those that are not cached.
  void prepare(const std::vector<Program>& programs);
  const std::string& binary(const Program& program);

  [[nodiscard]] double seconds() const { return seconds_; }
  [[nodiscard]] bool cache_is_writable() const { return cache_is_writable_; }

 private:
  [[nodiscard]] virtual std::string block_header() const = 0;
  [[nodiscard]] virtual std::string entry_point(const Program::Entry& entry) const = 0;
  [[nodiscard]] virtual std::vector<std::string> flags() const = 0;
  // Nothing if the compiler is not installed.
  [[nodiscard]] virtual std::optional<std::string> version() const = 0;
  [[nodiscard]] virtual std::string how_to_install() const = 0;
  [[nodiscard]] virtual std::string compile(const std::string& source) const = 0;

  [[nodiscard]] std::string source(const Program& program) const;
  [[nodiscard]] std::string recipe(const std::string& source) const;

  Target target_;
  KernelCache cache_;
  std::map<std::string, std::string> binaries_;  // by source
  double seconds_ = 0;
  bool cache_is_writable_ = true;
};

}  // namespace sim
