#include "core/log.hpp"

#include <unistd.h>

#include <iostream>

namespace sim::log {
namespace {

constexpr std::string_view erase_line = "\r\033[K";
bool is_quiet = false;
bool is_muted = false;
bool status_is_shown = false;

void print(std::ostream& stream, std::string_view prefix, std::string_view message) {
  if (is_muted) return;
  if (status_is_shown) std::cerr << erase_line;
  status_is_shown = false;
  stream << prefix << message << '\n' << std::flush;
}

}  // namespace

void set_quiet(bool quiet) { is_quiet = quiet; }

void mute() { is_muted = true; }

void info(std::string_view message) {
  if (!is_quiet) print(std::cout, "", message);
}

void warning(std::string_view message) { print(std::cerr, "warning: ", message); }

void error(std::string_view message) { print(std::cerr, "error: ", message); }

bool has_status_line() { return ::isatty(STDERR_FILENO) != 0; }

void status(std::string_view line) {
  if (is_quiet || is_muted) return;
  std::cerr << erase_line << line;
  status_is_shown = true;
}

}  // namespace sim::log
