#include "run/run_record.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "core/version.hpp"
#include "coupling/engine.hpp"
#include "run/assembly.hpp"

namespace sim::run {
namespace {

using Json = nlohmann::ordered_json;

Json describe_stages(const Job& job, const Outcome& outcome) {
  Json stages = Json::array();
  for (const Outcome::Stage& stage : outcome.stages) {
    Json placement;
    for (const auto& [part, backend, shape] : job.engine().placements(stages.size())) {
      placement[part] = {{"backend", name_of(backend)}, {"blocks", shape.blocks}, {"threads", shape.threads}};
    }
    stages.push_back({{"steps", stage.steps},
                      {"seconds", stage.stepping_seconds},
                      {"rate", rate(stage.updates, stage.stepping_seconds)},
                      {"placement", placement}});
    if (stage.until_met) stages.back()["until_met"] = *stage.until_met;
  }
  return stages;
}

// Numbers that JSON cannot hold are written as null.
double number_in(const Json& value) { return value.is_number() ? value.get<double>() : std::nan(""); }

std::vector<Result> named_numbers(const Json& entries) {
  std::vector<Result> all;
  for (const auto& entry : entries.items()) all.push_back({entry.key(), number_in(entry.value())});
  return all;
}

void read_run(const Json& record, RecordSummary& summary) {
  summary.backend = record.value("backend", "");
  summary.device = record.value("device", "");
  summary.steps = record.value("steps", Int64{0});
  summary.time = record.value("time", 0.0);
  summary.seconds = record.value("seconds", Json::object()).value("total", 0.0);
  summary.swept_keys = record.value("swept", Json::array()).size();
  summary.phases = named_numbers(record.value("seconds", Json::object()));
  summary.results = named_numbers(record.value("results", Json::object()));
  const Json derived = record.value("derived", Json::object());
  for (const auto& fact : derived.items()) summary.derived.push_back({fact.key(), fact.value()});
  for (const Json& verdict : record.value("expectations", Json::array())) {
    summary.verdicts.push_back(
        {verdict.at("value"), number_in(verdict.at("actual")), verdict.at("expected"), verdict.at("passed")});
  }
}

Json begin_record(std::optional<ExitStatus> exit_status, bool has_failed) {
  Json record{{"program", "sim"}, {"format_version", output_format_version}, {"version", version()}};
  record["status"] = !exit_status                         ? "running"
                     : exit_status == ExitStatus::stopped ? "stopped"
                     : has_failed                         ? "failed"
                                                          : "done";
  if (exit_status) record["exit_status"] = *exit_status;
  return record;
}

std::string text_of(const Json& record) { return record.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

}  // namespace

std::optional<RecordSummary> read_record(const std::filesystem::path& folder) {
  return parse_record(read_file(folder / record_name).value_or(""));
}

std::optional<RecordSummary> parse_record(const std::string& text) {
  try {
    const Json record = Json::parse(text);
    if (record.at("program") != "sim") return std::nullopt;
    const Json identity =
        record.contains("identity") && record["identity"].is_object() ? record["identity"] : Json::object();
    RecordSummary summary{
        .status = record.value("status", ""),
        .error = record.value("error", ""),
        .version = record.value("version", ""),
        .build = identity.value("build", ""),
        .digests = {identity.value("settings", ""), identity.value("physics", ""), identity.value("inputs", "")},
        .stage_steps = identity.value("stage_steps", std::vector<Int64>{}),
        .clock = {identity.value("stage_dts", std::vector<double>{}), identity.value("first_steps", Int64{0})},
        .members = record.value("members", std::size_t{0})};
    if (record.contains("exit_status")) summary.exit_status = record["exit_status"].get<ExitStatus>();
    read_run(record, summary);
    return summary;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

std::string sweep_record(const ScenarioFile& file, std::optional<ExitStatus> exit_status) {
  Json record = begin_record(exit_status, exit_status > ExitStatus::check_failed);
  record["members"] = file.members();
  for (const scenario::Node& choice : file.choices(0)) record["swept"].push_back(choice.key);
  record["identity"]["physics"] = file.sweep_digest();
  return text_of(record);
}

void write_record(const std::filesystem::path& folder, const Job& job, const Outcome& outcome, const WallTimes& times,
                  const parallel::Traffic& traffic, bool is_running) {
  const Scenario& scenario = job.scenario();
  Json record = begin_record(is_running ? std::nullopt : std::optional(outcome.exit_status), !outcome.failure.empty());
  if (!outcome.stopped_by.empty()) record["stopped_by"] = outcome.stopped_by;
  if (!outcome.failure.empty()) record["error"] = outcome.failure;
  record["backend"] = name_of(job.device().target().backend);
  record["device"] = job.device().name();
  record["ranks"] = parallel::size();
  for (const sets::Fact& fact : job.facts()) record["derived"][fact.label] = fact.value;
  record["stages"] = describe_stages(job, outcome);
  record["steps"] = outcome.step;
  record["resumed_at"] = outcome.resumed_at;
  record["dt"] = scenario.timeline().stage_dts.front();
  record["time"] = scenario.time(outcome.step);
  record["seconds"] = {{"total", times.total},
                       {"setup", times.setup},
                       {"compile", times.compile},
                       {"stepping", outcome.seconds.stepping},
                       {"observing", outcome.seconds.observing},
                       {"output", outcome.seconds.output}};
  if (parallel::is_split())
    record["halo"] = {{"bytes", traffic.bytes}, {"packing", traffic.packing}, {"waiting", traffic.waiting}};
  record["rate"][scenario.engine().name] = rate(outcome.updates, outcome.seconds.stepping);
  if (const std::optional<double> share = coupling::particle_share(main_engine(job.engine())))
    record["rate"]["particles"] = rate(outcome.updates * *share, outcome.seconds.stepping);
  if (const auto objects = static_cast<double>(objects_beside(job.engine())); objects > 0)
    record["rate"]["objects"] = rate(objects * static_cast<double>(outcome.step), outcome.seconds.stepping);
  record["results"] = Json::object();
  for (const Result& result : outcome.results) record["results"][result.name] = result.value;
  record["expectations"] = Json::array();
  for (const Verdict& verdict : outcome.verdicts) {
    record["expectations"].push_back({{"value", verdict.formula},
                                      {"actual", verdict.actual},
                                      {"expected", verdict.expected},
                                      {"passed", verdict.passed}});
  }
  record["identity"] = {{"build", build_id()},
                        {"settings", scenario.digests().settings},
                        {"physics", scenario.digests().physics},
                        {"inputs", scenario.digests().inputs},
                        {"stage_steps", scenario.timeline().stage_steps},
                        {"stage_dts", scenario.timeline().stage_dts},
                        {"first_steps", scenario.timeline().first_steps}};
  if (parallel::is_root()) replace_file(folder / record_name, text_of(record));
}

}  // namespace sim::run
