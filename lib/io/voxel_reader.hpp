#pragma once

#include <array>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

// Arrays of two or three dimensions. Every failure is an InputError that names the file.
namespace sim::io {

// Indices along an axis, which wrap round its end.
struct Stretch {
  std::size_t first = 0;
  std::size_t count = 1;

  // As one or two that do not wrap.
  [[nodiscard]] std::vector<Stretch> pieces(std::size_t size) const;
};

// The part of an array that is wanted along x, y and z, in shares of its length. One beyond 0 or 1 wraps round.
struct Crop {
  std::array<double, 3> from{0, 0, 0};
  std::array<double, 3> to{1, 1, 1};

  // With a voxel to spare at each end.
  [[nodiscard]] std::array<Stretch, 3> of(const std::array<std::size_t, 3>& size) const;
};

struct Voxels {
  std::array<std::size_t, 3> size{1, 1, 1};  // along x, y and z
  std::array<Stretch, 3> held;               // the part that `values` has
  bool is_x_fastest = true;                  // or else z is
  std::size_t value_bytes = 1;  // of unsigned char, float or double: the least that holds all values exactly
  std::vector<std::byte> values;

  void append(std::span<const double> more);
  [[nodiscard]] double at(std::size_t place) const;
  // From the fastest.
  [[nodiscard]] int axis(int order) const { return is_x_fastest ? order : 2 - order; }
};

// NumPy's names.
const std::vector<std::string>& raw_type_names();

// Little-endian, with x fastest.
Voxels read_raw(const std::filesystem::path& path, const std::array<std::size_t, 3>& size, const std::string& type,
                const Crop& crop);
// The last index of these is x. `dataset` may be empty if the file has only one.
Voxels read_npy(const std::filesystem::path& path, const Crop& crop);
Voxels read_hdf5_voxels(const std::filesystem::path& path, const std::string& dataset, const Crop& crop);
// Grey levels from 0 to 255, over a white ground, with y upwards.
Voxels read_png(const std::filesystem::path& path, const Crop& crop);

}  // namespace sim::io
