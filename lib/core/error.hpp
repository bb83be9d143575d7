#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace sim {

enum class ExitStatus { done = 0, check_failed = 1, bad_input = 2, run_failed = 3, stopped = 75 };

// Text that a user wrote: a file, or one command-line argument.
struct Source {
  std::string name;
  std::string text;
  bool is_file = true;
};

struct Position {
  std::shared_ptr<const Source> source;
  std::size_t offset = 0;

  [[nodiscard]] int line() const;
  [[nodiscard]] std::size_t line_start() const;
  [[nodiscard]] std::string_view line_text() const;
};

class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

// The user must change the scenario or the command.
class InputError : public Error {
 public:
  explicit InputError(const std::string& message) : Error(ExitStatus::bad_input, message) {}
  // Adds file, line and column, and shows the line with a caret.
  InputError(const Position& position, const std::string& message);
};

// The input was sound, but the run could not go on.
class RunError : public Error {
 public:
  explicit RunError(const std::string& message) : Error(ExitStatus::run_failed, message) {}
};

// A RunError that ends with the text of errno.
[[noreturn]] void throw_system_error(const std::string& action);

}  // namespace sim
