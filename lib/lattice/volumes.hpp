#pragma once

#include "io/voxel_reader.hpp"
#include "lattice/kernels/volume.hpp"
#include "lattice/physics.hpp"

namespace sim::lattice {

// How far past a cut a rank knows the masks: one layer further than the words.
constexpr int mask_layers = most_fused_steps + 1;

// The part of the box that holds this rank's cells, and some layers of others'.
io::Crop crop_near(const Grid& grid, int layers);

// This rank's parts of arrays from files, on a device. Formulas read the kth as `element.value[k]`.
class Volumes {
 public:
  explicit Volumes(Device& device) : device_(device) {}

  // Reads the mask's file.
  void add(const Mask& mask, const Grid& grid, int directions);
  // Stretches an array over the box.
  void add(const io::Voxels& voxels, const Grid& grid);

  [[nodiscard]] const Volume* table() const { return table_.data<Volume>(); }
  [[nodiscard]] double memory() const;

 private:
  void add_surface(const Mask& mask, const Grid& grid, int directions);
  void add(Volume volume, std::span<const std::byte> values);
  const void* upload(std::span<const std::byte> bytes);

  Device& device_;
  std::vector<Buffer> buffers_;
  std::vector<Volume> volumes_;
  Buffer table_;
};

}  // namespace sim::lattice
