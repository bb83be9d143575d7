#pragma once

#include <array>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

// Arrays of two or three dimensions. Every failure is an InputError that names the file.
namespace sim::io {

struct Voxels {
  std::array<std::size_t, 3> size{1, 1, 1};  // along x, y and z
  bool is_x_fastest = true;                  // or else z is
  std::size_t value_bytes = 1;  // of unsigned char, float or double: the least that holds all values exactly
  std::vector<std::byte> values;

  void append(std::span<const double> more);
  [[nodiscard]] double at(std::size_t place) const;
};

// NumPy's names.
const std::vector<std::string>& raw_type_names();

// Little-endian, with x fastest.
Voxels read_raw(const std::filesystem::path& path, const std::array<std::size_t, 3>& size, const std::string& type);
// The last index of these is x. `dataset` may be empty if the file has only one.
Voxels read_npy(const std::filesystem::path& path);
Voxels read_hdf5_voxels(const std::filesystem::path& path, const std::string& dataset);
// Grey levels from 0 to 255, over a white ground, with y upwards.
Voxels read_png(const std::filesystem::path& path);

}  // namespace sim::io
