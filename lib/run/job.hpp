#pragma once

#include "run/judge.hpp"
#include "run/scenario.hpp"
#include "run/tables.hpp"

namespace sim::run {

// A scenario, checked through and ready to compile and run. It has not yet taken the memory for its state.
class Job {
 public:
  // One snapshot file.
  struct Stream {
    sets::FrameSampler sampler;
    Cadence cadence;
  };

  struct Stage {
    Observer observer;
    // A twin for the `until`. Each keeps what it has measured at a step, and closing a run can change that.
    std::optional<Observer> checker;
    Cadence observations;
    SpotChecks spot_checks;
    std::deque<Stream> streams;

    Stage(Job& job, std::size_t number);
  };

  // `target` is the machine to compile for, if that is not the device. Only a job that `will_run` must fit the device.
  Job(Scenario& scenario, Device& device, const Target& target, bool will_run);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  [[nodiscard]] Scenario& scenario() const { return scenario_; }
  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] sets::Engine& engine() const { return *engine_; }
  std::deque<Stage>& stages() { return stages_; }
  Tables& tables() { return *tables_; }
  // The device of the backend that the job's own is not.
  Device& other_device(Backend backend);
  Judge& judge() { return *judge_; }
  // What to do when the engine pauses within an advance().
  void on_pause(std::function<void()> work) { pause_ = std::move(work); }

  // In bytes, on the device.
  [[nodiscard]] double memory() const { return memory_; }
  [[nodiscard]] std::vector<sets::Fact> facts() const;
  std::vector<Program> programs();
  // Compiles those, and starts the engine.
  void start();
  // Exact, unless an `until` leaves it open.
  [[nodiscard]] std::size_t expected_frames(std::size_t stream) const;
  // What sampling snapshots takes on the device.
  [[nodiscard]] std::size_t staging_bytes() const;

 private:
  void reserve(double device_bytes, double host_bytes);

  Scenario& scenario_;
  Device& device_;
  bool will_run_;
  double free_on_device_;
  double memory_ = 0;
  double memory_of_all_ = 0;
  std::function<void()> pause_ = [] {};
  std::unique_ptr<Device> other_device_;
  std::unique_ptr<sets::Engine> engine_;
  std::optional<Tables> tables_;
  std::deque<Stage> stages_;
  std::unique_ptr<Judge> judge_;
};

// One to a line.
std::string format_facts(const std::vector<sets::Fact>& facts);

}  // namespace sim::run
