#include "io/hdf5_reader.hpp"

#include <fmt/core.h>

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

void Hdf5Reader::read_rows(const std::string& dataset, std::size_t first, std::size_t rows, Type type,
                           void* destination) const {
  const auto turn = take_hdf5_turn();
  const Hdf5Handle data = open(dataset);
  const Hdf5Handle source(H5Dget_space(*data));
  check(select_rows(*source, shape(dataset), first, rows), dataset);
  const hsize_t count = H5Sget_select_npoints(*source);
  if (count == 0) return;
  // A destination of the same shape lets HDF5 copy runs, not single values.
  Shape wanted = shape(dataset);
  wanted[0] = rows;
  const std::vector<hsize_t> lengths(wanted.begin(), wanted.end());
  const Hdf5Handle memory(H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr));
  check(H5Dread(*data, native(type), *memory, *source, H5P_DEFAULT, destination), dataset);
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
  check(H5Tis_variable_str(*type) > 0 ? 0 : -1, attribute);
  std::vector<char*> pointers(H5Sget_simple_extent_npoints(*Hdf5Handle(H5Aget_space(*found))));
  check(H5Aread(*found, *type, pointers.data()), attribute);
  std::vector<std::string> all;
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
