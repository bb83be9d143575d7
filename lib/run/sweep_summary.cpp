#include "run/sweep_summary.hpp"

#include <fmt/core.h>

#include "core/files.hpp"
#include "core/text.hpp"
#include "io/csv_writer.hpp"
#include "io/records.hpp"
#include "run/digests.hpp"
#include "run/run_record.hpp"
#include "scenario/yaml.hpp"

namespace sim::run {
namespace {

namespace fs = std::filesystem;
using MemberRecords = std::vector<RecordSummary>;

std::string text_of(const scenario::Node& value) {
  if (value.kind == scenario::Node::Kind::scalar) return value.text;
  std::string yaml = scenario::write_yaml(value);
  yaml.pop_back();
  return yaml;
}

// A folder that holds another scenario's run is not yet this member's.
MemberRecords read_members(const ScenarioFile& file, const fs::path& folder) {
  MemberRecords records;
  for (std::size_t member = 0; member < file.members(); ++member) {
    const std::optional<RecordSummary> record = read_record(folder / std::to_string(member));
    const bool is_own = record && record->digests.settings == settings_digest(file.tree(member));
    records.push_back(is_own ? *record : RecordSummary{.status = "pending"});
  }
  return records;
}

std::optional<ExitStatus> status_of(const MemberRecords& records) {
  if (!std::ranges::all_of(records, [](const RecordSummary& record) { return record.exit_status.has_value(); })) {
    const auto has = [&](const char* status) { return std::ranges::count(records, status, &RecordSummary::status); };
    return has("stopped") > 0 && has("running") == 0 ? std::optional(ExitStatus::stopped) : std::nullopt;
  }
  return std::ranges::max_element(records, {}, &RecordSummary::exit_status)->exit_status;
}

std::string summary_table(const ScenarioFile& file, const MemberRecords& records) {
  std::vector<std::string> results;
  for (const RecordSummary& record : records) {
    for (const Result& result : record.results) {
      if (!std::ranges::contains(results, result.name)) results.push_back(result.name);
    }
  }
  std::string text = "member,status,exit_status";
  for (const scenario::Node& choice : file.choices(0)) text += "," + io::csv_cell(choice.key);
  for (const std::string& name : results) text += "," + io::csv_cell(name);
  for (std::size_t member = 0; member < records.size(); ++member) {
    const RecordSummary& record = records[member];
    text += fmt::format("\n{},{},{}", member, record.status,
                        record.exit_status ? std::to_string(static_cast<int>(*record.exit_status)) : "");
    for (const scenario::Node& choice : file.choices(member))
      text += "," + (io::parse_number(choice.text) && !choice.text.contains(',') ? choice.text
                                                                                 : io::csv_cell(text_of(choice)));
    for (const std::string& name : results) {
      const auto result = std::ranges::find(record.results, name, &Result::name);
      result != record.results.end() ? io::append_cell(text, result->value) : text.push_back(',');
    }
  }
  return text + "\n";
}

}  // namespace

std::string describe_member(const ScenarioFile& file, std::size_t member) {
  std::vector<std::string> parts;
  for (const scenario::Node& choice : file.choices(member)) parts.push_back(choice.key + " = " + text_of(choice));
  return join(parts);
}

// Members that run side by side take no lock. Each writes until it sees nothing new, so the last word is right.
void summarise_sweep(const ScenarioFile& file, const fs::path& folder) {
  for (bool is_current = !parallel::is_root(); !is_current;) {
    const MemberRecords records = read_members(file, folder);
    is_current = true;
    for (const auto& [name, text] : {std::pair{record_name, sweep_record(file, status_of(records))},
                                     {"summary.csv", summary_table(file, records)}}) {
      if (read_file(folder / name) == text) continue;
      replace_file(folder / name, text);
      is_current = false;
    }
  }
}

}  // namespace sim::run
