#include "regression/suite.hpp"

#include <fmt/core.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "core/process.hpp"
#include "core/stopwatch.hpp"
#include "device/cpu/cpu_device.hpp"
#include "regression/diff.hpp"
#include "run/run_record.hpp"

namespace sim::regression {
namespace {

namespace fs = std::filesystem;

// Output folders hold a copy of their scenario, which is not one to test.
void find_scenarios(const fs::path& folder, std::vector<fs::path>& found) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& path = entry.path();
    if (path.filename().string().starts_with('.')) continue;
    if (!entry.is_directory()) {
      if (path.extension() == ".yaml" || path.extension() == ".yml") found.push_back(path);
    } else if (!entry.is_symlink() && !run::read_record(path)) {
      find_scenarios(path, found);
    }
  }
}

// No folder may be another's, or lie within it.
const Case* find_clash(const Case& one, const std::vector<Case>& all) {
  const auto clash = std::ranges::find_if(
      all, [&](const Case& other) { return &other != &one && (other.name + "/").starts_with(one.name + "/"); });
  return clash == all.end() ? nullptr : &*clash;
}

void separate_names(std::vector<Case>& cases) {
  const std::vector<Case> plain = cases;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (find_clash(plain[i], plain) == nullptr) continue;
    const fs::path file = fs::absolute(cases[i].scenario).lexically_normal();
    cases[i].name = file.parent_path().filename().string() + "-" + file.filename().string();
  }
  for (const Case& one : cases) {
    if (const Case* other = find_clash(one, cases)) {
      throw InputError(
          fmt::format("{} and {} would share the output folder '{}'. Rename one, or test a folder that holds both.",
                      one.scenario.string(), other->scenario.string(), one.name));
    }
  }
}

std::vector<std::string> command_for(const SuiteRequest& request, const Case& test, int cpu_threads) {
  const run::Request& each = request.each;
  std::vector<std::string> command{"/proc/self/exe", "--fresh", "--quiet", "--end-with-parent"};
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) command.push_back(fmt::format("{}={}", flag, value));
  };
  add("--config", test.scenario);
  add("--output", request.output / test.name);
  for (const std::string& assignment : each.sets) add("--set", assignment);
  add("--backend", each.backend);
  add("--blocks", each.blocks);
  add("--threads", each.threads);
  add("--device", each.device ? std::to_string(*each.device) : "");
  add("--cpu-threads", std::to_string(cpu_threads));
  return command;
}

std::string first_error(const ProcessResult& process) {
  constexpr std::string_view prefix = "error: ";
  const std::size_t start = process.output.find(prefix);
  if (start == std::string::npos) return fmt::format("ended with status {}", process.status);
  const std::string rest = process.output.substr(start + prefix.size());
  return rest.substr(0, rest.find('\n'));
}

std::size_t count_expectations(const fs::path& folder) {
  const run::RecordSummary record = run::read_record(folder).value_or(run::RecordSummary{});
  std::size_t count = record.verdicts.size();
  for (std::size_t member = 0; member < record.members; ++member)
    count += count_expectations(folder / std::to_string(member));
  return count;
}

void fail(Case& test, const std::string& why) {
  test.status = ExitStatus::check_failed;
  test.summary = why;
}

void compare_with_baseline(const SuiteRequest& request, Case& test) {
  const fs::path baseline = request.baseline / test.name;
  if (!run::read_record(baseline)) return fail(test, "there is no baseline at " + baseline.string());
  run::Request own = request.each;
  own.config = test.scenario;
  const run::ScenarioFile file(own.config, own.sets);
  const run::Scenario scenario(own, file.tree(file.select({}).front()));
  const Diff diff = compare_runs(request.output / test.name, baseline, scenario.comparison());
  for (const Difference& difference : diff.differences) test.log += difference.description + "\n";
  if (!diff.differences.empty())
    return fail(test, "differs from the baseline: " + diff.differences.front().description);
  test.summary += fmt::format(", and {} datasets match the baseline", diff.compared);
}

void run_case(const SuiteRequest& request, Case& test, int cpu_threads) {
  const ScopedTimer timer(test.seconds);
  try {
    const std::optional<ProcessResult> process = run_process(command_for(request, test, cpu_threads));
    if (!process) throw RunError("cannot start sim");
    test.log = process->output;
    if (!process->succeeded) {
      const bool is_known = process->status <= static_cast<int>(ExitStatus::run_failed);
      throw Error(is_known ? static_cast<ExitStatus>(process->status) : ExitStatus::run_failed, first_error(*process));
    }
    const std::size_t expectations = count_expectations(request.output / test.name);
    test.summary = fmt::format("{} expectation{} met", expectations, expectations == 1 ? "" : "s");
    if (request.is_strict && !test.log.empty()) return fail(test, test.log.substr(0, test.log.find('\n')));
    if (!request.baseline.empty()) return compare_with_baseline(request, test);
    if (request.is_strict && expectations == 0) fail(test, "has no 'expect', so nothing was checked");
  } catch (const std::exception& failure) {
    const auto* own = dynamic_cast<const Error*>(&failure);
    test.status = own != nullptr ? own->status() : ExitStatus::run_failed;
    test.summary = failure.what();
  }
}

}  // namespace

std::vector<Case> find_cases(const SuiteRequest& request) {
  if (!request.baseline.empty() && fs::weakly_canonical(fs::absolute(request.baseline) / "") ==
                                       fs::weakly_canonical(fs::absolute(request.output) / ""))
    throw InputError("the runs would take the place of their baseline. Choose another folder with --output.");
  std::vector<Case> cases;
  for (const fs::path path : request.paths) {
    if (!fs::exists(path)) throw InputError("there is no file or folder " + path.string());
    const bool is_folder = fs::is_directory(path);
    std::vector<fs::path> found;
    is_folder ? find_scenarios(path, found) : found.push_back(path);
    if (found.empty())
      throw InputError(fmt::format("{} holds no scenario: no file there ends in .yaml or .yml", path.string()));
    std::ranges::sort(found);
    for (const fs::path& file : found) {
      const auto is_same = [&](const Case& known) {
        return known.scenario.lexically_normal() == file.lexically_normal();
      };
      if (std::ranges::any_of(cases, is_same)) continue;
      cases.push_back({file, (is_folder ? file.lexically_relative(path) : file.filename()).replace_extension()});
    }
  }
  separate_names(cases);
  return cases;
}

void run_cases(const SuiteRequest& request, std::vector<Case>& cases,
               const std::function<void(const Case&)>& on_verdict) {
  const int jobs = std::min(request.jobs, static_cast<int>(cases.size()));
  const int cpu_threads =
      request.each.cpu_threads > 0 ? request.each.cpu_threads : std::max(1, open_cpu(0)->workers() / jobs);
  std::atomic<std::size_t> next = 0;
  std::mutex reporting;
  std::vector<std::jthread> workers;
  for (int job = 0; job < jobs; ++job) {
    workers.emplace_back([&] {
      for (std::size_t own = next++; own < cases.size(); own = next++) {
        run_case(request, cases[own], cpu_threads);
        const std::scoped_lock lock(reporting);
        on_verdict(cases[own]);
      }
    });
  }
}

}  // namespace sim::regression
