#pragma once

#include "io/frame_format.hpp"
#include "scenario/setting.hpp"
#include "sets/term_program.hpp"

namespace sim::sets {

// One snapshot file of an engine. Series i holds terms[i] for every element, or just once, in double, if its row has
// room for no more. The last two series are time and step.
struct SnapshotPlan {
  io::FrameFormat format;
  const Elements* elements;
  std::vector<std::vector<formula::Expression>> terms;
  // A section whose `every` or `interval` stands in for those of `output`. Such a file is written even with
  // `snapshots: false`.
  std::optional<scenario::Setting> cadence;
  bool has_first_frame = true;
  // If given, the elements of each series that has terms. They are of the same type as `elements`.
  std::vector<const Elements*> owners;
  // By number, the series that the engine fills itself. They have no terms. The ranks' lists are joined in order.
  std::map<std::size_t, std::function<std::vector<Int64>()>> copied;
  // If rows change their length: the format's widths that the present state needs, the same on all ranks.
  std::function<io::Shape()> widths;
};

// Copies the present state into frames, a piece at a time, so that it takes little memory on the device.
class FrameSampler {
 public:
  explicit FrameSampler(SnapshotPlan plan);

  [[nodiscard]] const io::FrameFormat& format() const { return plan_.format; }
  // Empty unless they change.
  [[nodiscard]] io::Shape widths() const { return plan_.widths ? plan_.widths() : io::Shape{}; }
  void set_format(const io::FrameFormat& format) { plan_.format = format; }
  [[nodiscard]] bool has_first_frame() const { return plan_.has_first_frame; }
  [[nodiscard]] Program program() const { return terms_.program(); }
  // The size of the staging buffer that it needs on the device.
  [[nodiscard]] std::size_t memory() const;
  void sample(Device& device, const Buffer& staging, Int64 step, double time, std::span<std::byte> frame);
  // Collective. Each rank puts its part of each series.
  void sample(Device& device, const Buffer& staging, Int64 step, double time, const io::PutInFrame& put);

 private:
  [[nodiscard]] bool is_uniform(std::size_t series) const;
  [[nodiscard]] const Elements& owner(std::size_t series) const;
  [[nodiscard]] std::size_t element_bytes(std::size_t series) const;
  [[nodiscard]] std::vector<double> uniform_values(std::size_t series, Int64 step) const;
  // For each of this rank's elements.
  void evaluate(std::size_t series, Device& device, const Buffer& staging, Int64 step, std::span<std::byte> values);

  SnapshotPlan plan_;
  TermProgram terms_;
  std::map<std::size_t, Kernel> kernels_;  // by series
};

}  // namespace sim::sets
