#include "run/benchmark.hpp"

#include <nlohmann/json.hpp>

#include "core/version.hpp"
#include "parallel/host.hpp"
#include "run/time_loop.hpp"

namespace sim::run {

double Benchmark::median() const {
  std::vector<double> sorted = rates;
  std::ranges::sort(sorted);
  return (sorted[sorted.size() / 2] + sorted[(sorted.size() - 1) / 2]) / 2;
}

Benchmark benchmark(const Request& request, int runs) {
  Scenario scenario(request);
  if (scenario.timeline().stage_steps.back() == 0)
    throw InputError(scenario["time"].position(), "there are no steps to time");
  const std::unique_ptr<Device> device = parallel::open_own_device(scenario.device_request());
  Benchmark result{scenario.path(), &scenario.engine(), name_of(device->target().backend), device->name()};
  for (int run = 0; run < runs; ++run) {
    Job job(scenario, *device, device->target(), true);
    job.start();
    Listener nobody;
    Outcome outcome;
    run_stages(job, nobody, outcome);
    if (!outcome.failure.empty()) throw Error(outcome.exit_status, outcome.failure);
    result.elements = job.engine().size();
    result.steps = outcome.stages.back().steps;
    result.rates.push_back(rate(outcome.stages.back().updates, outcome.stages.back().stepping_seconds));
  }
  return result;
}

std::string to_json(const std::vector<Benchmark>& benchmarks) {
  using Json = nlohmann::ordered_json;
  Json document{{"format_version", output_format_version}, {"version", version()}, {"benchmarks", Json::array()}};
  for (const Benchmark& benchmark : benchmarks) {
    document["benchmarks"].push_back({{"scenario", benchmark.scenario},
                                      {"backend", benchmark.backend},
                                      {"device", benchmark.device},
                                      {"ranks", parallel::size()},
                                      {"elements", benchmark.elements},
                                      {"steps", benchmark.steps},
                                      {"rate", {{benchmark.engine->name, benchmark.median()}}},
                                      {"runs", benchmark.rates}});
  }
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace sim::run
