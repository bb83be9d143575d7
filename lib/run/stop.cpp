#include "run/stop.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <map>

#include "core/log.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "io/records.hpp"
#include "parallel/world.hpp"

namespace sim::run {
namespace {

std::atomic<int> deferrals = 0;
std::atomic<int> noted = 0;

void on_signal(int number) {
  const bool is_repeated = noted.exchange(number) == number;
  if (deferrals > 0 && !(is_repeated && number == SIGINT)) return;
  log::write_at_once("warning: stopped by a signal, with no new checkpoint. Run the same command to go on.\n");
  ::_exit(static_cast<int>(ExitStatus::stopped));
}

// Takes characters of one kind from the front.
std::string take(std::string& text, const char* kind) {
  std::string taken = text.substr(0, text.find_first_not_of(kind));
  text.erase(0, taken.size());
  return taken;
}

}  // namespace

void exit_on_signals() {
  for (const int number : {SIGTERM, SIGUSR1, SIGINT}) std::signal(number, on_signal);
}

SignalDeferral::SignalDeferral() { ++deferrals; }
SignalDeferral::~SignalDeferral() { --deferrals; }

std::optional<std::string> caught_signal() {
  const int number = parallel::max<int>(noted);
  if (number == 0) return std::nullopt;
  return number == SIGTERM ? "SIGTERM" : number == SIGUSR1 ? "SIGUSR1" : "Ctrl-C";
}

std::optional<double> parse_duration(const std::string& text) {
  std::string rest = lower_case(text);
  if (std::ranges::count(rest, ':') == 2) {
    for (const char unit : {'h', 'm'}) rest[rest.find(':')] = unit;
    std::ranges::replace(rest, '-', 'd');
    rest += 's';
  }
  if (const std::optional<double> seconds = io::parse_number(rest)) return *seconds >= 0 ? seconds : std::nullopt;
  const std::map<std::string, double> units{{"d", 86400}, {"h", 3600}, {"m", 60}, {"min", 60}, {"s", 1}, {"ms", 1e-3}};
  std::erase(rest, ' ');
  double seconds = 0;
  do {
    const std::optional<double> count = io::parse_number(take(rest, "0123456789."));
    const auto unit = units.find(take(rest, "dhimns"));
    if (!count || unit == units.end()) return std::nullopt;
    seconds += *count * unit->second;
  } while (!rest.empty());
  return seconds;
}

Deadline::Deadline(const std::string& walltime) {
  if (!walltime.empty()) {
    allowed_ = parse_duration(walltime);
    if (!allowed_) throw InputError(fmt::format("--walltime {}: expected a duration, as in 1h30m or 90s", walltime));
  }
  const std::string slurm = environment_variable("SLURM_JOB_END_TIME");
  if (const std::optional<double> end = io::parse_number(slurm); end > 0) {
    const double now = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
    allowed_ = std::max(0.0, std::min(allowed_.value_or(*end - now), *end - now));
  } else if (!slurm.empty()) {
    log::warning(fmt::format("SLURM_JOB_END_TIME is '{}', which is not a time, so it sets no limit", slurm));
  }
}

bool Deadline::is_near(double seconds) const {
  if (!allowed_) return false;
  const double spare = std::min(0.2 + *allowed_ / 20, 30.0);
  // However gloomy the estimate, half of the time goes to stepping.
  return clock_.seconds() + std::min(seconds + spare, *allowed_ / 2) >= *allowed_;
}

}  // namespace sim::run
