#include "io/voxel_reader.hpp"

#include <fmt/core.h>
#include <png.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/blocks.hpp"
#include "io/hdf5_reader.hpp"

namespace sim::io {
namespace {

namespace fs = std::filesystem;

template <class T>
double decode(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return static_cast<double>(value);
}

struct Encoding {
  const char* name;
  const char* code;  // in an npy header
  std::size_t bytes;
  double (*decode)(const void*);
};

constexpr std::array<Encoding, 11> encodings{{{"uint8", "u1", 1, decode<std::uint8_t>},
                                              {"bool", "b1", 1, decode<std::uint8_t>},
                                              {"int8", "i1", 1, decode<std::int8_t>},
                                              {"uint16", "u2", 2, decode<std::uint16_t>},
                                              {"int16", "i2", 2, decode<std::int16_t>},
                                              {"uint32", "u4", 4, decode<std::uint32_t>},
                                              {"int32", "i4", 4, decode<std::int32_t>},
                                              {"uint64", "u8", 8, decode<std::uint64_t>},
                                              {"int64", "i8", 8, decode<std::int64_t>},
                                              {"float32", "f4", 4, decode<float>},
                                              {"float64", "f8", 8, decode<double>}}};

std::ifstream open_voxels(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file || !fs::is_regular_file(path)) throw InputError("cannot read " + path.string());
  return file;
}

// Less at the end of the file.
std::string take_bytes(std::ifstream& file, std::size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(file.read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

// Crops the voxels, and calls read(place in the whole array, count) for each run of those that are left, in order.
template <class Read>
void read_runs(Voxels& voxels, const Crop& crop, Read read) {
  voxels.held = crop.of(voxels.size);
  const auto size = [&](int order) { return voxels.size.at(voxels.axis(order)); };
  const auto held = [&](int order) { return voxels.held.at(voxels.axis(order)); };
  const std::vector<Stretch> runs = held(0).pieces(size(0));
  for (std::size_t plane = held(2).first; plane < held(2).first + held(2).count; ++plane) {
    for (std::size_t row = held(1).first; row < held(1).first + held(1).count; ++row) {
      for (const Stretch& run : runs)
        read((plane % size(2) * size(1) + row % size(1)) * size(0) + run.first, run.count);
    }
  }
}

// `shape` has x last.
Voxels shaped(Shape shape, const std::string& name) {
  while (shape.size() > 3 && shape.back() == 1) shape.pop_back();
  if (shape.size() < 2 || shape.size() > 3 || std::ranges::min(shape) == 0)
    throw InputError(
        fmt::format("{} must be an array of 2 or 3 dimensions that is not empty, but it has {}", name, shape.size()));
  Voxels voxels;
  std::ranges::reverse_copy(shape, voxels.size.begin());
  return voxels;
}

// From the data that starts this many bytes into a file.
void fill(Voxels& voxels, const Crop& crop, const fs::path& path, std::size_t start, const Encoding& encoding,
          bool is_swapped) {
  std::ifstream file = open_voxels(path);
  const auto [nx, ny, nz] = voxels.size;
  const double expected = static_cast<double>(nx) * static_cast<double>(ny) * static_cast<double>(nz * encoding.bytes);
  if (const std::size_t found = fs::file_size(path) - start; expected != static_cast<double>(found)) {
    throw InputError(
        fmt::format("{} has {} bytes of data, but {} x {} x {} values of {} take {:.0f}. Check its shape and dtype.",
                    path.string(), found, nx, ny, nz, encoding.name, expected));
  }
  std::size_t reached = 0;
  std::vector<double> decoded;
  read_runs(voxels, crop, [&](std::size_t first, std::size_t count) {
    // A seek empties the stream's buffer.
    const std::size_t offset = start + first * encoding.bytes;
    if (std::exchange(reached, offset + count * encoding.bytes) != offset)
      file.seekg(static_cast<std::streamoff>(offset));
    std::string bytes = take_bytes(file, count * encoding.bytes);
    if (!file) throw InputError("cannot read " + path.string());
    if (encoding.decode == decode<std::uint8_t>) {
      const auto all = std::as_bytes(std::span(bytes));
      voxels.values.append_range(all);
      return;
    }
    decoded.resize(count);
    for (std::size_t i = 0; i < count; ++i) {
      char* const word = &bytes[i * encoding.bytes];
      if (is_swapped) std::reverse(word, word + encoding.bytes);
      decoded[i] = encoding.decode(word);
    }
    voxels.append(decoded);
  });
}

// What follows a key in an npy header, from its first character that is not a quote or a space.
std::string_view after_key(std::string_view header, std::string_view key) {
  const std::size_t start = header.find_first_not_of(":'\" ", header.find(':', header.find(key)));
  return start == std::string_view::npos ? "" : header.substr(start);
}

}  // namespace

std::vector<Stretch> Stretch::pieces(std::size_t size) const {
  if (first + count <= size) return {*this};
  return {{first, size - first}, {0, first + count - size}};
}

std::array<Stretch, 3> Crop::of(const std::array<std::size_t, 3>& size) const {
  std::array<Stretch, 3> kept;
  for (int axis = 0; axis < 3; ++axis) {
    const auto length = static_cast<double>(size.at(axis));
    double first = std::floor(from.at(axis) * length) - 1;
    double end = std::ceil(to.at(axis) * length) + 1;
    if (from.at(axis) >= 0) first = std::max(first, 0.0);
    if (to.at(axis) <= 1) end = std::min(end, length);
    kept.at(axis) = end - first >= length ? Stretch{0, size.at(axis)}
                                          : Stretch{static_cast<std::size_t>(first < 0 ? first + length : first),
                                                    static_cast<std::size_t>(end - first)};
  }
  return kept;
}

double Voxels::at(std::size_t place) const {
  const std::byte* value = &values[place * value_bytes];
  return value_bytes == 1   ? decode<std::uint8_t>(value)
         : value_bytes == 4 ? decode<float>(value)
                            : decode<double>(value);
}

void Voxels::append(std::span<const double> more) {
  const auto put = [this](double value) {
    const auto single = static_cast<float>(value);
    const std::byte* bytes =
        value_bytes == 4 ? std::as_bytes(std::span(&single, 1)).data() : std::as_bytes(std::span(&value, 1)).data();
    if (value_bytes == 1) values.push_back(static_cast<std::byte>(static_cast<int>(value)));
    if (value_bytes > 1) values.insert(values.end(), bytes, bytes + value_bytes);
  };
  for (const double value : more) {
    const bool is_byte = value >= 0 && value <= 255 && value == static_cast<int>(value);
    if (const std::size_t needed = is_byte ? 1 : value == static_cast<float>(value) ? 4 : 8; needed > value_bytes) {
      const Voxels narrow{.value_bytes = std::exchange(value_bytes, needed), .values = std::exchange(values, {})};
      for (std::size_t i = 0; i < narrow.values.size() / narrow.value_bytes; ++i) put(narrow.at(i));
    }
    put(value);
  }
}

const std::vector<std::string>& raw_type_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    for (const Encoding& encoding : encodings) all.emplace_back(encoding.name);
    return all;
  }();
  return names;
}

Voxels read_raw(const fs::path& path, const std::array<std::size_t, 3>& size, const std::string& type,
                const Crop& crop) {
  Voxels voxels{.size = size};
  fill(voxels, crop, path, 0, *std::ranges::find(encodings, type, &Encoding::name), false);
  return voxels;
}

Voxels read_npy(const fs::path& path, const Crop& crop) {
  std::ifstream file = open_voxels(path);
  const std::string opening = take_bytes(file, 12);
  if (opening.size() < 12 || !opening.starts_with("\x93NUMPY"))
    throw InputError(path.string() + " is not an npy file; write it with numpy.save");
  const bool is_first_version = opening[6] == 1;
  const auto length = static_cast<std::size_t>(is_first_version ? decode<std::uint16_t>(&opening[8])
                                                                : decode<std::uint32_t>(&opening[8]));
  const int header_start = is_first_version ? 10 : 12;
  file.seekg(header_start);
  const std::string header = take_bytes(file, std::min<std::size_t>(length, fs::file_size(path)));

  const std::string_view type = after_key(header, "descr").substr(0, 3);
  const auto* encoding =
      std::ranges::find_if(encodings, [&](const Encoding& known) { return type.ends_with(known.code); });
  if (encoding == encodings.end())
    throw InputError(fmt::format("{} holds values of type '{}'. Save it as one of: {}.", path.string(), type,
                                 join(raw_type_names())));
  Shape shape;
  std::string_view lengths = after_key(header, "shape");
  lengths = lengths.substr(0, lengths.find(')'));
  while (lengths.find_first_of("0123456789") != std::string_view::npos) {
    lengths.remove_prefix(lengths.find_first_of("0123456789"));
    lengths.remove_prefix(std::from_chars(lengths.begin(), lengths.end(), shape.emplace_back()).ptr - lengths.begin());
  }

  Voxels voxels = shaped(shape, path.string());
  voxels.is_x_fastest = !after_key(header, "fortran_order").starts_with("True");
  fill(voxels, crop, path, header_start + header.size(), *encoding, type.starts_with('>'));
  return voxels;
}

Voxels read_hdf5_voxels(const fs::path& path, const std::string& dataset, const Crop& crop) {
  const Hdf5Reader file(path);
  const std::vector<std::string> names = file.names("/");
  const std::string name = dataset.empty() && names.size() == 1 ? names[0] : dataset;
  if (name.empty()) throw InputError(fmt::format("say which 'dataset' of {} to read: {}", path.string(), join(names)));
  if (!file.has(name))
    throw InputError(fmt::format("{} has no dataset '{}'. {}", path.string(), name, suggest(name, names)));

  const Shape shape = file.shape(name);
  Voxels voxels = shaped(shape, fmt::format("'{}' in {}", name, path.string()));
  // Enough that a compressed chunk is not unpacked for each of its rows.
  constexpr std::size_t rows_at_once = 32;
  const std::size_t row_length = count_of(shape) / shape[0];
  std::vector<double> rows;
  std::size_t first_read = 0;
  read_runs(voxels, crop, [&](std::size_t first, std::size_t count) {
    if (first < first_read || first >= first_read + rows.size()) {
      const std::size_t row = first / row_length;
      first_read = row * row_length;
      rows = file.read_rows(name, row, std::min(rows_at_once, shape[0] - row));
    }
    voxels.append(std::span(rows).subspan(first - first_read, count));
  });
  return voxels;
}

Voxels read_png(const fs::path& path, const Crop& crop) {
  std::ifstream file = open_voxels(path);
  const std::string contents = take_bytes(file, fs::file_size(path));
  png_image image{.version = PNG_IMAGE_VERSION};
  std::vector<std::array<png_byte, 4>> pixels;
  if (png_image_begin_read_from_memory(&image, contents.data(), contents.size()) != 0) {
    image.format = PNG_FORMAT_RGBA;
    // Otherwise 16 bits would be taken as linear light, and their grey levels changed.
    image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
    pixels.resize(static_cast<std::size_t>(image.width) * image.height);
    png_image_finish_read(&image, nullptr, pixels.data(), -static_cast<png_int_32>(PNG_IMAGE_ROW_STRIDE(image)),
                          nullptr);
  }
  if ((image.warning_or_error & PNG_IMAGE_ERROR) != 0)
    throw InputError(fmt::format("cannot read {} as a PNG image ({}); save it as one", path.string(), image.message));

  Voxels voxels{.size = {image.width, image.height, 1}};
  read_runs(voxels, crop, [&](std::size_t first, std::size_t count) {
    for (const auto [red, green, blue, alpha] : std::span(pixels).subspan(first, count)) {
      const double grey = 0.299 * red + 0.587 * green + 0.114 * blue;
      voxels.values.push_back(static_cast<std::byte>(std::lround(255 + (grey - 255) * alpha / 255)));
    }
  });
  return voxels;
}

}  // namespace sim::io
