#pragma once

#include <string>
#include <string_view>

// Messages to the user. Information goes to standard output; warnings, errors and the status line to standard error.
namespace sim::log {

void set_quiet(bool quiet);
// For all ranks but the one that speaks for them.
void mute();
void info(std::string_view message);
void warning(std::string_view message);
void error(std::string_view message);
// Safe in a signal handler.
void write_at_once(std::string_view text);

// While one lives, this thread's messages start with its text.
class Subject {
 public:
  explicit Subject(std::string text);
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;
  ~Subject();
};

// True on a terminal, where status() redraws one line in place. Any other message erases that line.
bool has_status_line();
void status(std::string_view line);

}  // namespace sim::log
