#include "io/bundle.hpp"

#include <array>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/version.hpp"
#include "io/blocks.hpp"
#include "io/hdf5_handle.hpp"
#include "io/output_table.hpp"

namespace sim::io {
namespace {

namespace fs = std::filesystem;
using Lengths = std::vector<hsize_t>;

constexpr std::size_t values_in_a_chunk = 1 << 18;

Hdf5Handle checked(hid_t id) {
  if (id < 0) throw RunError("cannot copy the run into the new HDF5 file. Is the disk full, or the run damaged?");
  return Hdf5Handle(id);
}

void check(herr_t status) {
  if (status < 0) checked(status);
}

Lengths lengths_of(const Shape& shape) { return {shape.begin(), shape.end()}; }

Hdf5Handle space_of(const Shape& shape) {
  return checked(H5Screate_simple(static_cast<int>(shape.size()), lengths_of(shape).data(), nullptr));
}

Hdf5Handle create_dataset(hid_t parent, const std::string& name, hid_t type, const Shape& shape) {
  const Hdf5Handle options(H5Pcreate(H5P_DATASET_CREATE));
  if (count_of(shape) > 1) {
    const Shape chunk = block_at(Shape(shape.size()), shape, values_in_a_chunk);
    check(H5Pset_chunk(*options, static_cast<int>(shape.size()), lengths_of(chunk).data()));
    check(H5Pset_shuffle(*options));
    check(H5Pset_deflate(*options, 1));
  }
  return checked(H5Dcreate2(parent, name.c_str(), type, *space_of(shape), H5P_DEFAULT, *options, H5P_DEFAULT));
}

Hdf5Handle create_group(hid_t parent, const std::string& name) {
  return checked(H5Gcreate2(parent, name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
}

void write_whole(hid_t parent, const std::string& name, hid_t type, std::size_t count, const void* values) {
  check(H5Dwrite(*create_dataset(parent, name, type, {count}), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
}

// At a fixed length, since HDF5 does not compress the other kind.
void write_texts(hid_t parent, const std::string& name, const std::vector<std::string>& texts) {
  std::size_t length = 1;
  for (const std::string& text : texts) length = std::max(length, text.size());
  std::string padded;
  for (const std::string& text : texts) padded += text + std::string(length - text.size(), 0);
  const Hdf5Handle type(H5Tcreate(H5T_STRING, length));
  H5Tset_strpad(*type, H5T_STR_NULLPAD);
  H5Tset_cset(*type, H5T_CSET_UTF8);
  write_whole(parent, name, *type, texts.size(), padded.data());
}

void copy_attributes(hid_t from, hid_t to) {
  for (hsize_t i = 0;; ++i) {
    const Hdf5Handle source(H5Aopen_by_idx(from, ".", H5_INDEX_NAME, H5_ITER_INC, i, H5P_DEFAULT, H5P_DEFAULT));
    if (*source < 0) return;
    std::string name(H5Aget_name(*source, 0, nullptr), 0);
    H5Aget_name(*source, name.size() + 1, name.data());
    const Hdf5Handle type(H5Aget_type(*source));
    const Hdf5Handle space(H5Aget_space(*source));
    std::vector<std::byte> bytes(H5Tget_size(*type) * H5Sget_simple_extent_npoints(*space) + 1);
    check(H5Aread(*source, *type, bytes.data()));
    check(
        H5Awrite(*checked(H5Acreate2(to, name.c_str(), *type, *space, H5P_DEFAULT, H5P_DEFAULT)), *type, bytes.data()));
    H5Dvlen_reclaim(*type, *space, H5P_DEFAULT, bytes.data());
  }
}

// A chunk at a time, so that a run may be larger than memory.
Hdf5Handle copy_dataset(hid_t source, hid_t parent, const std::string& name) {
  const Hdf5Handle type(H5Dget_type(source));
  const Hdf5Handle space(H5Dget_space(source));
  Lengths lengths(H5Sget_simple_extent_ndims(*space));
  H5Sget_simple_extent_dims(*space, lengths.data(), nullptr);
  const Shape shape(lengths.begin(), lengths.end());
  Hdf5Handle copy = create_dataset(parent, name, *type, shape);
  std::vector<std::byte> bytes;
  for_each_block(shape, values_in_a_chunk, [&](const Shape& start, const Shape& extent) {
    bytes.resize(count_of(extent) * H5Tget_size(*type));
    check(H5Sselect_hyperslab(*space, H5S_SELECT_SET, lengths_of(start).data(), nullptr, lengths_of(extent).data(),
                              nullptr));
    check(H5Dread(source, *type, *space_of(extent), *space, H5P_DEFAULT, bytes.data()));
    check(H5Dwrite(*copy, *type, *space_of(extent), *space, H5P_DEFAULT, bytes.data()));
  });
  return copy;
}

void copy_group(hid_t from, hid_t to, const std::string& left_out = "") {
  copy_attributes(from, to);
  for (hsize_t i = 0;; ++i) {
    std::array<char, 4096> name{};
    if (H5Lget_name_by_idx(from, ".", H5_INDEX_NAME, H5_ITER_INC, i, name.data(), name.size(), H5P_DEFAULT) < 0) return;
    if (name.data() == left_out) continue;
    const Hdf5Handle member = checked(H5Oopen(from, name.data(), H5P_DEFAULT));
    if (H5Iget_type(*member) == H5I_GROUP) {
      copy_group(*member, *create_group(to, name.data()));
    } else {
      copy_attributes(*member, *copy_dataset(*member, to, name.data()));
    }
  }
}

void add_snapshots(const fs::path& path, hid_t bundle) {
  const Hdf5Handle file = checked(H5Fopen(path.c_str(), H5F_ACC_RDONLY, *unlocked_access()));
  // Views for ParaView only show the same data again.
  copy_group(*file, *create_group(bundle, path.filename()), path.extension() == ".h5md" ? "VTKHDF" : "flat");
}

void add_table(const fs::path& path, hid_t bundle) {
  const Hdf5Handle group = create_group(bundle, path.filename());
  for (const OutputColumn& column : read_output_table(path)) {
    std::string name = column.name;
    std::ranges::replace(name, '/', '_');
    if (column.texts.empty()) {
      write_whole(*group, name, H5T_NATIVE_DOUBLE, column.numbers.size(), column.numbers.data());
    } else {
      write_texts(*group, name, column.texts);
    }
  }
}

}  // namespace

void write_bundle(const std::vector<fs::path>& files, const fs::path& destination) {
  const auto turn = take_hdf5_turn();
  const Hdf5Handle bundle = checked(H5Fcreate(destination.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, *unlocked_access()));
  const Hdf5Handle version =
      checked(H5Acreate2(*bundle, "format_version", H5T_NATIVE_INT, *space_of({}), H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(*version, H5T_NATIVE_INT, &output_format_version));
  for (const fs::path& path : files) {
    if (path.extension() == ".csv") {
      add_table(path, *bundle);
    } else if (path.extension() == ".json" || path.extension() == ".yaml") {
      write_texts(*bundle, path.filename(), {read_file(path).value_or("")});
    } else {
      add_snapshots(path, *bundle);
    }
  }
  check(H5Fflush(*bundle, H5F_SCOPE_LOCAL));
}

}  // namespace sim::io
