#include "io/hdf5_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "core/error.hpp"
#include "io/hdf5_handle.hpp"

namespace sim::io {

Hdf5Reader::Hdf5Reader(std::filesystem::path path) : path_(std::move(path)) {
  const auto turn = take_hdf5_turn();
  file_ = H5Fopen(path_.c_str(), H5F_ACC_RDONLY, *unlocked_access());
  if (file_ < 0) throw InputError(fmt::format("cannot open {} as an HDF5 file", path_.string()));
}

Hdf5Reader::~Hdf5Reader() {
  const auto turn = take_hdf5_turn();
  H5Fclose(file_);
}

bool Hdf5Reader::has(const std::string& path) const {
  const auto turn = take_hdf5_turn();
  return *Hdf5Handle(H5Oopen(file_, path.c_str(), H5P_DEFAULT)) >= 0;
}

std::vector<std::string> Hdf5Reader::names(const std::string& group) const {
  const auto turn = take_hdf5_turn();
  std::vector<std::string> all;
  const auto add = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  check(H5Literate_by_name(file_, group.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &all, H5P_DEFAULT), group);
  return all;
}

Shape Hdf5Reader::shape(const std::string& dataset) const {
  const auto turn = take_hdf5_turn();
  const Hdf5Handle space(H5Dget_space(*open(dataset)));
  std::vector<hsize_t> lengths(check(H5Sget_simple_extent_ndims(*space), dataset));
  H5Sget_simple_extent_dims(*space, lengths.data(), nullptr);
  if (lengths.empty()) throw InputError(fmt::format("'{}' in {} is not an array", dataset, path_.string()));
  return {lengths.begin(), lengths.end()};
}

std::vector<std::string> Hdf5Reader::objects(bool only_datasets) const {
  struct Found {
    bool only_datasets;
    std::vector<std::string> names;
  } all{only_datasets};
  const auto add = [](hid_t, const char* name, const H5O_info_t* object, void* list) -> herr_t {
    Found& found = *static_cast<Found*>(list);
    if (!found.only_datasets || object->type == H5O_TYPE_DATASET) found.names.emplace_back(name);
    return 0;
  };
#if H5_VERSION_GE(1, 12, 0)
  check(H5Ovisit3(file_, H5_INDEX_NAME, H5_ITER_INC, add, &all, H5O_INFO_BASIC), "/");
#else
  check(H5Ovisit2(file_, H5_INDEX_NAME, H5_ITER_INC, add, &all, H5O_INFO_BASIC), "/");
#endif
  return all.names;
}

std::vector<std::string> Hdf5Reader::datasets() const {
  const auto turn = take_hdf5_turn();
  std::vector<std::string> all = objects(true);
  std::erase_if(all, [&](const std::string& name) {
    const Hdf5Handle data = open(name);
    const Hdf5Handle properties(H5Dget_create_plist(*data));
    std::array<char, 3> source{};
    if (H5Pget_layout(*properties) == H5D_VIRTUAL)
      H5Pget_virtual_filename(*properties, 0, source.data(), source.size() - 1);
    const H5T_class_t kind = H5Tget_class(*Hdf5Handle(H5Dget_type(*data)));
    return std::string_view(source.data()) == "." || (kind != H5T_INTEGER && kind != H5T_FLOAT);
  });
  return all;
}

bool Hdf5Reader::holds_integers(const std::string& dataset) const {
  const auto turn = take_hdf5_turn();
  return H5Tget_class(*Hdf5Handle(H5Dget_type(*open(dataset)))) == H5T_INTEGER;
}

std::optional<std::size_t> Hdf5Reader::offset(const std::string& dataset) const {
  const auto turn = take_hdf5_turn();
  const haddr_t address = H5Dget_offset(*open(dataset));
  return address == HADDR_UNDEF ? std::nullopt : std::optional<std::size_t>(address);
}

void Hdf5Reader::read_block(const std::string& dataset, const Shape& start, const Shape& extent, Type type,
                            void* destination) const {
  if (std::ranges::contains(extent, 0)) return;
  const auto turn = take_hdf5_turn();
  const Hdf5Handle data = open(dataset);
  const Hdf5Handle source(H5Dget_space(*data));
  const std::vector<hsize_t> first(start.begin(), start.end());
  const std::vector<hsize_t> lengths(extent.begin(), extent.end());
  check(H5Sselect_hyperslab(*source, H5S_SELECT_SET, first.data(), nullptr, lengths.data(), nullptr), dataset);
  // A destination of the same shape lets HDF5 copy runs, not single values.
  const Hdf5Handle memory(H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr));
  check(H5Dread(*data, native(type), *memory, *source, H5P_DEFAULT, destination), dataset);
}

void Hdf5Reader::read_rows(const std::string& dataset, std::size_t first, std::size_t rows, Type type,
                           void* destination) const {
  Shape extent = shape(dataset);
  Shape start(extent.size());
  start[0] = first;
  extent[0] = rows;
  read_block(dataset, start, extent, type, destination);
}

std::vector<double> Hdf5Reader::read_rows(const std::string& dataset, std::size_t first, std::size_t rows) const {
  const Shape whole = shape(dataset);
  std::vector<double> values(std::accumulate(whole.begin() + 1, whole.end(), rows, std::multiplies{}));
  read_rows(dataset, first, rows, Type::float64, values.data());
  return values;
}

std::vector<double> Hdf5Reader::read(const std::string& dataset) const {
  return read_rows(dataset, 0, shape(dataset)[0]);
}

std::vector<std::string> Hdf5Reader::attributes() const {
  const auto turn = take_hdf5_turn();
  const auto add = [](hid_t, const char* name, const H5A_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  std::vector<std::string> all;
  for (const std::string& object : objects(false)) {
    std::vector<std::string> own;
    check(H5Aiterate_by_name(file_, object.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &own, H5P_DEFAULT),
          object);
    for (const std::string& name : own) all.push_back(fmt::format("{}/{}", object, name));
  }
  return all;
}

bool Hdf5Reader::holds_text(const std::string& object, const std::string& attribute) const {
  const auto turn = take_hdf5_turn();
  return H5Tget_class(*Hdf5Handle(H5Aget_type(*open(object, attribute)))) == H5T_STRING;
}

std::vector<double> Hdf5Reader::numbers(const std::string& object, const std::string& attribute) const {
  const auto turn = take_hdf5_turn();
  const Hdf5Handle found = open(object, attribute);
  std::vector<double> values(H5Sget_simple_extent_npoints(*Hdf5Handle(H5Aget_space(*found))));
  check(H5Aread(*found, H5T_NATIVE_DOUBLE, values.data()), attribute);
  return values;
}

std::vector<std::string> Hdf5Reader::texts(const std::string& object, const std::string& attribute) const {
  const auto turn = take_hdf5_turn();
  const Hdf5Handle found = open(object, attribute);
  const Hdf5Handle type(H5Aget_type(*found));
  check(H5Tget_class(*type) == H5T_STRING ? 0 : -1, attribute);
  const std::size_t count = H5Sget_simple_extent_npoints(*Hdf5Handle(H5Aget_space(*found)));
  std::vector<std::string> all;
  if (H5Tis_variable_str(*type) <= 0) {
    const std::size_t width = H5Tget_size(*type);
    std::string padded(count * width, '\0');
    check(H5Aread(*found, *type, padded.data()), attribute);
    for (std::size_t i = 0; i < count; ++i) all.emplace_back(&padded[i * width], strnlen(&padded[i * width], width));
    return all;
  }
  std::vector<char*> pointers(count);
  if (count > 0) check(H5Aread(*found, *type, static_cast<void*>(pointers.data())), attribute);
  for (char* text : pointers) {
    all.emplace_back(text != nullptr ? text : "");
    H5free_memory(text);
  }
  return all;
}

std::int64_t Hdf5Reader::check(std::int64_t status, const std::string& what) const {
  if (status < 0) throw InputError(fmt::format("cannot read '{}' from {}", what, path_.string()));
  return status;
}

Hdf5Handle Hdf5Reader::open(const std::string& dataset) const {
  return Hdf5Handle(check(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT), dataset));
}

Hdf5Handle Hdf5Reader::open(const std::string& object, const std::string& attribute) const {
  return Hdf5Handle(
      check(H5Aopen_by_name(file_, object.c_str(), attribute.c_str(), H5P_DEFAULT, H5P_DEFAULT), attribute));
}

}  // namespace sim::io
