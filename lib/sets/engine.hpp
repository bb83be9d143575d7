#pragma once

#include <string>
#include <vector>

#include "io/state_archive.hpp"
#include "scenario/stage.hpp"
#include "sets/measurements.hpp"
#include "sets/snapshot.hpp"
#include "sets/table.hpp"

namespace sim::sets {

class Editor;
struct KernelSettings;

// What the user asked of one part of an engine's work.
struct PartRequest {
  std::optional<Backend> backend;
  LaunchRequest launch;
};

struct EngineContext {
  const scenario::Stages& stages;
  Int64 most_steps;
  Device& device;
  Target target;  // the device's own, unless the engine is only being compiled for another machine
  std::vector<LaunchRequest> launches;  // for each stage
  // Throws if the job cannot have this many bytes on this rank's device.
  std::function<void(double bytes)> reserve;
  std::function<PartRequest(std::size_t stage, const std::string& part)> part_request;
  // For a part that runs on the other backend. A job that will not run is given a stand-in.
  std::function<Device&(Backend)> other_device;
  // For an engine whose steps can be long to call within advance(). It may call keep(), and throw to stop the run.
  // A run that is restored from there asks for the same advance() again. It is collective.
  std::function<void()> pause = [] {};
};

// Something that was derived from the scenario, for the user to read.
struct Fact {
  std::string label;
  std::string value;
};

// Where one part of an engine's work is done.
struct Placement {
  std::string part;
  Backend backend;
  LaunchShape shape;
};

struct StepLimit {
  double dt;
  std::string reason;
};

// Building an engine checks its settings for all stages, but leaves the state to start(). It shares its work among the
// ranks, which all make each call together.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  [[nodiscard]] virtual std::vector<Fact> facts() const = 0;
  // How many elements a step updates, on all ranks.
  [[nodiscard]] virtual Int64 size() const = 0;
  // The bytes that it holds on this rank's device once started.
  [[nodiscard]] virtual double memory() const = 0;
  // Whether that can grow without limit.
  [[nodiscard]] virtual bool grows() const { return false; }
  [[nodiscard]] virtual std::vector<Program> programs() const = 0;
  [[nodiscard]] virtual std::vector<Placement> placements(std::size_t stage) const = 0;

  [[nodiscard]] virtual std::vector<Set> sets(std::size_t stage) const = 0;
  // Adds its ready-made observables.
  virtual void define_observables(std::size_t stage, formula::Scope& scope, Measurements& measurements) = 0;
  // The same files in every stage.
  [[nodiscard]] virtual std::vector<SnapshotPlan> snapshots(std::size_t stage) const = 0;

  // One of `observe.tables` that only this engine can make.
  virtual TablePlan table(std::size_t /*stage*/, const scenario::Setting& settings) {
    settings["rdf"].fail("needs particles");
  }

  // For one of `kernels`, over these of its sets, which have the same elements. Null if they cannot be changed.
  virtual std::unique_ptr<Editor> editor(std::size_t stage, const KernelSettings& kernel, const std::vector<Set>& sets);

  // Begins stage 0.
  virtual void start() = 0;
  virtual void begin_stage(std::size_t stage) = 0;
  // Returns all ranks' element updates, when they are done, or throws a RunError if they went wrong. `observed` lets
  // the last step gather statistics on its way.
  virtual double advance(Int64 steps, bool observed) = 0;
  // In a scenario with kernels, this follows each advance() and the kernels that are due after it.
  virtual void after_kernels() {}
  // Throws a RunError if the present state is no longer to be trusted. It comes before each observation.
  virtual void check() = 0;
  // Names all that later steps and observations depend on. It comes after an advance(), before that step is observed.
  // Restoring comes after start(), open_output() and, past stage 0, one begin_stage() for the stage that was saved.
  virtual void keep(io::StateArchive& archive) = 0;

  // For tables of its own. They come after start(), and after the last step even of a run that failed, but not of one
  // that stops early. A run with no output, such as a benchmark, calls neither.
  virtual void open_output(const std::filesystem::path& /*folder*/) {}
  virtual void close_output() {}
  // Lines for the user at the end of a run.
  [[nodiscard]] virtual std::vector<std::string> summary() const { return {}; }
};

}  // namespace sim::sets
