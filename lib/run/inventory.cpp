#include "run/inventory.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/text.hpp"
#include "io/checkpoint_file.hpp"
#include "io/hdf5_reader.hpp"
#include "io/output_table.hpp"
#include "run/run_record.hpp"

namespace sim::run {
namespace {

namespace fs = std::filesystem;

std::string size_of(const fs::path& file) { return format_bytes(static_cast<double>(fs::file_size(file))); }

std::string describe_file(const fs::path& file) {
  if (is_table(file)) {
    io::TableRows table(file);
    return fmt::format("{} rows of {}", table.count(), join(table.columns()));
  }
  if (is_view(file)) return "a view for ParaView";
  const io::Hdf5Reader reader(file);
  std::string text;
  for (const std::string& dataset : reader.datasets()) {
    const bool is_for_paraview = file.extension() == ".h5md" && dataset.starts_with("VTKHDF/");
    if (!is_for_paraview) text += fmt::format("\n    {} [{}]", dataset, fmt::join(reader.shape(dataset), ", "));
  }
  return (fs::exists(file.string() + ".part0") ? "an index of the frames in its .part files" : size_of(file)) + text;
}

std::string describe_checkpoint(const fs::path& file) {
  try {
    Int64 step = 0;
    io::CheckpointReader(file).value("step", step);
    return fmt::format("step {}, {}", step, size_of(file));
  } catch (const io::StateMismatch& unusable) {
    return unusable.what();
  }
}

std::vector<sets::Fact> facts_of(const RecordSummary& record) {
  std::vector<sets::Fact> facts{{"status", record.status}, {"version", record.version}};
  if (record.exit_status) facts[0].value += fmt::format(" (exit status {})", static_cast<int>(*record.exit_status));
  if (!record.error.empty()) facts.push_back({"error", record.error});
  if (record.members > 0) {
    facts.push_back({"members", std::to_string(record.members)});
    return facts;
  }
  facts.push_back({"backend", fmt::format("{}, on {}", record.backend, record.device)});
  const Int64 planned = std::ranges::fold_left(record.stage_steps, Int64{0}, std::plus{});
  // The record of a run that is still going, or was killed, is as old as its start.
  facts.push_back({"steps", !record.exit_status ? fmt::format("{} planned", planned)
                                                : fmt::format("{} of {}, to t = {:.8g}, in {}", record.steps, planned,
                                                              record.time, format_duration(record.seconds))});
  for (const Result& result : record.results)
    facts.push_back({"result", fmt::format("{} = {:.8g}", result.name, result.value)});
  for (const Verdict& verdict : record.verdicts)
    facts.push_back({verdict.passed ? "pass" : "FAIL", verdict.describe()});
  return facts;
}

}  // namespace

void require_run(const fs::path& folder) {
  if (!read_record(folder)) throw InputError(folder.string() + " is not the output folder of a run");
}

bool is_view(const fs::path& file) { return file.extension() == ".vtkhdf" && io::Hdf5Reader(file).datasets().empty(); }

bool is_table(const fs::path& file) { return file.extension() == ".csv"; }

std::vector<std::string> data_files(const fs::path& folder) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& file = entry.path();
    const fs::path kind = file.extension();
    if (is_table(file) || kind == ".vtkhdf" || kind == ".h5md" || kind == ".h5") names.push_back(file.filename());
  }
  std::ranges::sort(names);
  return names;
}

std::string describe_run(const fs::path& folder) {
  require_run(folder);
  const std::optional<RecordSummary> record = read_record(folder);
  std::string text = fmt::format("{}\n{}", folder.string(), format_facts(facts_of(*record)));
  for (const std::string& name : data_files(folder))
    text += fmt::format("\n  {}: {}", name, describe_file(folder / name));
  for (const fs::path& file : io::checkpoint_paths(folder)) {
    if (fs::exists(file)) text += fmt::format("\n  {}: {}", file.filename().string(), describe_checkpoint(file));
  }
  for (std::size_t member = 0; member < record->members; ++member) {
    const std::optional<RecordSummary> own = read_record(folder / std::to_string(member));
    text += fmt::format("\n  {}/: {}", member, own ? own->status : "pending");
  }
  return text;
}

}  // namespace sim::run
