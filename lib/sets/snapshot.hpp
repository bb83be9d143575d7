#pragma once

#include "io/frame_format.hpp"
#include "sets/term_program.hpp"

namespace sim::sets {

// One snapshot file of an engine. Series i holds terms[i] for every element; the last two are time and step.
struct SnapshotPlan {
  io::FrameFormat format;
  const Elements* elements;
  std::vector<std::vector<formula::Expression>> terms;
};

// Copies the present state into frames, a piece at a time, so that it takes little memory on the device.
class FrameSampler {
 public:
  explicit FrameSampler(SnapshotPlan plan);

  [[nodiscard]] const io::FrameFormat& format() const { return plan_.format; }
  [[nodiscard]] Program program() const { return terms_.program(); }
  // The size of the staging buffer that it needs on the device.
  [[nodiscard]] std::size_t memory() const;
  void sample(Device& device, const Buffer& staging, Int64 step, double time, std::span<std::byte> frame);

 private:
  SnapshotPlan plan_;
  TermProgram terms_;
  std::vector<Kernel> kernels_;
};

}  // namespace sim::sets
