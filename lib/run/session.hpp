#pragma once

#include "run/output_folder.hpp"
#include "run/recorder.hpp"

namespace sim::run {

// One command's share of a run: from the start or from a checkpoint, to the end, a stop or a failure.
class Session {
 public:
  // Compiles the job and starts its engine, and changes no file.
  Session(Scenario& scenario, Device& device, OutputFolder& folder, const Deadline& deadline);

  // Any earlier run is moved aside.
  ExitStatus start();
  ExitStatus start_in_place();
  // Throws a StateMismatch, with no file changed, if the checkpoint is damaged or does not fit.
  ExitStatus resume(const std::filesystem::path& checkpoint);

 private:
  void open_recorder();
  // Marks the folder as running.
  void take_over();
  void record(bool is_running);
  void attempt(const std::function<void()>& work);
  ExitStatus run();
  void summarise();

  Stopwatch wall_;
  parallel::Traffic traffic_before_ = parallel::traffic();
  double compiled_before_;
  OutputFolder& folder_;
  const Deadline& deadline_;
  Job job_;
  Outcome outcome_;
  double setup_seconds_ = 0;
  std::optional<SignalDeferral> deferral_;
  std::optional<Recorder> recorder_;
};

}  // namespace sim::run
