#include "run/run_record.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "core/version.hpp"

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
    stages.push_back({{"steps", stage.steps}, {"seconds", stage.stepping_seconds}, {"placement", placement}});
    if (stage.until_met) stages.back()["until_met"] = *stage.until_met;
  }
  return stages;
}

}  // namespace

std::optional<RecordSummary> read_record(const std::filesystem::path& folder) {
  try {
    const Json record = Json::parse(read_file(folder / record_name).value_or(""));
    if (record.at("program") != "sim") return std::nullopt;
    RecordSummary summary{record.value("identity", "")};
    const auto status = record.value("exit_status", ExitStatus::run_failed);
    if (status == ExitStatus::done || status == ExitStatus::check_failed) summary.finished_with = status;
    return summary;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

std::string identity_of(const Scenario& scenario, const Device& device) {
  return fmt::format("{}-{}-{}", scenario.digest(), build_id(), name_of(device.target().backend));
}

void write_record(const std::filesystem::path& folder, const Job& job, const Outcome& outcome, const WallTimes& times,
                  bool is_running) {
  const Scenario& scenario = job.scenario();
  Json record{{"program", "sim"},
              {"format_version", output_format_version},
              {"version", version()},
              {"identity", identity_of(scenario, job.device())},
              {"status", is_running                ? "running"
                         : outcome.failure.empty() ? "done"
                                                   : "failed"}};
  if (!is_running) record["exit_status"] = outcome.exit_status;
  if (!outcome.failure.empty()) record["error"] = outcome.failure;
  record["backend"] = name_of(job.device().target().backend);
  record["device"] = job.device().name();
  for (const sets::Fact& fact : job.facts()) record["derived"][fact.label] = fact.value;
  record["stages"] = describe_stages(job, outcome);
  record["steps"] = outcome.step;
  record["dt"] = scenario.timeline().dt;
  record["time"] = scenario.timeline().time(outcome.step);
  record["seconds"] = {{"total", times.total},
                       {"setup", times.setup},
                       {"compile", job.device().compiler().seconds()},
                       {"stepping", outcome.seconds.stepping},
                       {"observing", outcome.seconds.observing},
                       {"output", outcome.seconds.output}};
  record["rate"][scenario.engine().name] = rate(outcome.updates, outcome.seconds.stepping);
  record["results"] = Json::object();
  for (const Result& result : outcome.results) record["results"][result.name] = result.value;
  record["expectations"] = Json::array();
  for (const Verdict& verdict : outcome.verdicts) {
    record["expectations"].push_back({{"value", verdict.formula},
                                      {"actual", verdict.actual},
                                      {"expected", verdict.expected},
                                      {"passed", verdict.passed}});
  }
  replace_file(folder / record_name, record.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace sim::run
