#include "run/sweep.hpp"

#include <fmt/core.h>

#include "core/log.hpp"
#include "core/text.hpp"
#include "io/csv_writer.hpp"
#include "io/records.hpp"
#include "run/digests.hpp"
#include "run/output_folder.hpp"
#include "scenario/yaml.hpp"

namespace sim::run {
namespace {

namespace fs = std::filesystem;

std::string text_of(const scenario::Node& value) {
  if (value.kind == scenario::Node::Kind::scalar) return value.text;
  std::string yaml = scenario::write_yaml(value);
  yaml.pop_back();
  return yaml;
}

// summary.csv and run.json of a sweep, made from its members' records.
class Summary {
 public:
  Summary(const ScenarioFile& file, fs::path folder) : file_(file), folder_(std::move(folder)) {}

  // Members that run side by side take no lock. Each writes until it sees nothing new, so the last word is right.
  void write() const {
    for (bool is_current = !parallel::is_root(); !is_current;) {
      const Records records = read_members();
      is_current = true;
      for (const auto& [name, text] :
           {std::pair{record_name, sweep_record(file_, status_of(records))}, {"summary.csv", table(records)}}) {
        if (read_file(folder_ / name) == text) continue;
        replace_file(folder_ / name, text);
        is_current = false;
      }
    }
  }

 private:
  using Records = std::vector<RecordSummary>;

  // A folder that holds another scenario's run is not yet this member's.
  [[nodiscard]] Records read_members() const {
    Records records;
    for (std::size_t member = 0; member < file_.members(); ++member) {
      const std::optional<RecordSummary> record = read_record(folder_ / std::to_string(member));
      const bool is_own = record && record->digests.settings == settings_digest(file_.tree(member));
      records.push_back(is_own ? *record : RecordSummary{.status = "pending"});
    }
    return records;
  }

  static std::optional<ExitStatus> status_of(const Records& records) {
    if (!std::ranges::all_of(records, [](const RecordSummary& record) { return record.exit_status.has_value(); })) {
      const auto has = [&](const char* status) { return std::ranges::count(records, status, &RecordSummary::status); };
      return has("stopped") > 0 && has("running") == 0 ? std::optional(ExitStatus::stopped) : std::nullopt;
    }
    return std::ranges::max_element(records, {}, &RecordSummary::exit_status)->exit_status;
  }

  [[nodiscard]] std::string table(const Records& records) const {
    std::vector<std::string> results;
    for (const RecordSummary& record : records) {
      for (const Result& result : record.results) {
        if (std::ranges::count(results, result.name) == 0) results.push_back(result.name);
      }
    }
    std::string text = "member,status,exit_status";
    for (const scenario::Node& choice : file_.choices(0)) text += "," + io::csv_cell(choice.key);
    for (const std::string& name : results) text += "," + io::csv_cell(name);
    for (std::size_t member = 0; member < records.size(); ++member) {
      const RecordSummary& record = records[member];
      text += fmt::format("\n{},{},{}", member, record.status,
                          record.exit_status ? std::to_string(static_cast<int>(*record.exit_status)) : "");
      for (const scenario::Node& choice : file_.choices(member))
        text += "," + (io::parse_number(choice.text) && choice.text.find(',') == std::string::npos
                           ? choice.text
                           : io::csv_cell(text_of(choice)));
      for (const std::string& name : results) {
        const auto result = std::ranges::find(record.results, name, &Result::name);
        result != record.results.end() ? io::append_cell(text, result->value) : text.push_back(',');
      }
    }
    return text + "\n";
  }

  const ScenarioFile& file_;
  fs::path folder_;
};

// Checks the members that are to run before any does, and returns all their inputs.
std::vector<fs::path> check_members(Runner& runner, const ScenarioFile& file, const Request& request) {
  std::vector<fs::path> inputs;
  for (const std::optional<std::size_t> member : file.select(request.member)) {
    Scenario scenario(request, file.tree(member));
    inputs.insert(inputs.end(), scenario.inputs().begin(), scenario.inputs().end());
    Device& device = runner.device_for(scenario);
    if (!request.member) const Job job(scenario, device, device.target(), true);
  }
  return inputs;
}

}  // namespace

std::string describe_member(const ScenarioFile& file, std::size_t member) {
  std::vector<std::string> parts;
  for (const scenario::Node& choice : file.choices(member)) parts.push_back(choice.key + " = " + text_of(choice));
  return join(parts);
}

ExitStatus run_sweep(Runner& runner, const ScenarioFile& file, const Request& request, const OutputRequest& output) {
  const std::vector<fs::path> inputs = check_members(runner, file, request);
  const bool is_whole = !request.member;
  OutputFolder folder(
      output.folder.empty() ? Scenario(request, file.tree(request.member.value_or(0))).output_folder() : output.folder,
      inputs, is_whole ? OutputFolder::Hold::alone : OutputFolder::Hold::shared);
  const std::optional<RecordSummary> earlier = folder.earlier_run();
  if (earlier && earlier->members == 0 && !is_whole) {
    throw InputError(fmt::format("the output folder {} holds a run that is not a sweep. Choose another with --output.",
                                 folder.path().string()));
  }
  if (!earlier || (is_whole && (output.fresh || earlier->digests.physics != file.sweep_digest()))) folder.make_ready();

  const Summary summary(file, folder.path());
  ExitStatus worst = ExitStatus::done;
  Stopwatch since_summary;
  double summary_seconds = 0;
  for (const std::optional<std::size_t> member : file.select(request.member)) {
    // Each summary reads every member's record, so it must not be what a sweep of short runs spends its time on.
    if (since_summary.seconds() >= 10 * summary_seconds) {
      since_summary = {};
      summary.write();
      summary_seconds = since_summary.seconds();
    }
    log::info(fmt::format("Member {} of 0 to {}: {}", *member, file.members() - 1, describe_member(file, *member)));
    try {
      const OutputRequest own{folder.path() / std::to_string(*member), output.fresh};
      ExitStatus status{};
      parallel::together([&] { status = runner.run(request, file.tree(member), own); });
      worst = std::max(worst, status);
    } catch (const Error& failure) {
      log::error(failure.what());
      worst = std::max(worst, failure.status());
    }
    const bool has_more = is_whole && *member + 1 < file.members();
    if (has_more && caught_signal()) worst = ExitStatus::stopped;
    if (worst == ExitStatus::stopped) break;
  }
  summary.write();
  log::info("The sweep's summary is in " + (folder.path() / "summary.csv").string());
  log::info("For plots of it, run: sim report " + folder.path().string());
  return worst;
}

}  // namespace sim::run
