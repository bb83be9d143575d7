#include "core/log.hpp"

#include <unistd.h>

#include <iostream>
#include <mutex>
#include <tuple>

namespace sim::log {
namespace {

constexpr std::string_view erase_line = "\r\033[K";
bool is_quiet = false;
bool is_muted = false;
bool status_is_shown = false;
std::mutex printing;
thread_local std::string subject;

void print(std::ostream& stream, std::string_view prefix, std::string_view message) {
  if (is_muted) return;
  const std::scoped_lock lock(printing);
  if (status_is_shown) std::cerr << erase_line;
  status_is_shown = false;
  stream << prefix << subject << message << '\n' << std::flush;
}

}  // namespace

void set_quiet(bool quiet) { is_quiet = quiet; }

void mute() { is_muted = true; }

void info(std::string_view message) {
  if (!is_quiet) print(std::cout, "", message);
}

void warning(std::string_view message) { print(std::cerr, "warning: ", message); }

void error(std::string_view message) { print(std::cerr, "error: ", message); }

void write_at_once(std::string_view text) {
  if (!is_muted) std::ignore = ::write(STDERR_FILENO, text.data(), text.size());
}

Subject::Subject(std::string text) { subject = std::move(text); }
Subject::~Subject() { subject.clear(); }

bool has_status_line() { return ::isatty(STDERR_FILENO) != 0; }

void status(std::string_view line) {
  if (is_quiet || is_muted) return;
  const std::scoped_lock lock(printing);
  std::cerr << erase_line << subject << line;
  status_is_shown = true;
}

}  // namespace sim::log
