#include "io/hdf5.hpp"

#include <fcntl.h>
#include <hdf5.h>

#include <numeric>
#include <utility>

#include "core/error.hpp"
#include "core/files.hpp"
#include "io/hdf5_handle.hpp"

namespace sim::io {
namespace {

Hdf5Handle dataset_properties() {
  Hdf5Handle properties(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_obj_track_times(*properties, false);
  // This brings the newer kind of header, which takes attributes of over 64 KiB, such as thousands of names.
  H5Pset_attr_creation_order(*properties, H5P_CRT_ORDER_TRACKED);
  return properties;
}

}  // namespace

std::size_t size_of(Type type) {
  return type == Type::uint8 ? 1 : type == Type::int32 || type == Type::float32 ? 4 : 8;
}

Hdf5File::Hdf5File(std::filesystem::path path) : turn_(take_hdf5_turn()), path_(std::move(path)) {
  file_ = check(H5Fcreate(path_.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *unlocked_access()));
}

Hdf5File::~Hdf5File() {
  const auto turn = take_hdf5_turn();
  if (file_ >= 0) H5Fclose(file_);
  // A writer thread would otherwise leak its record of a failure.
  H5Eclear2(H5E_DEFAULT);
}

std::size_t Hdf5File::reserve_dataset(const std::string& path, Type type, const Shape& shape) {
  const Handle properties = dataset_properties();
  check(H5Pset_alloc_time(*properties, H5D_ALLOC_TIME_EARLY));
  check(H5Pset_fill_time(*properties, H5D_FILL_TIME_NEVER));
  const Handle dataset(check(
      H5Dcreate2(file_, path.c_str(), native(type), *space(shape), *creating_groups(), *properties, H5P_DEFAULT)));
  return H5Dget_offset(*dataset);
}

void Hdf5File::write_dataset(const std::string& path, Type type, const Shape& shape, std::span<const std::byte> bytes) {
  reserve_dataset(path, type, shape);
  const Handle dataset(check(H5Dopen2(file_, path.c_str(), H5P_DEFAULT)));
  if (!bytes.empty()) check(H5Dwrite(*dataset, native(type), H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()));
}

void Hdf5File::write_counting(const std::string& path, std::size_t count) {
  constexpr std::size_t longest_piece = 1 << 16;
  reserve_dataset(path, Type::int64, {count});
  const Handle dataset(check(H5Dopen2(file_, path.c_str(), H5P_DEFAULT)));
  const Handle whole = space({count});
  std::vector<std::int64_t> piece;
  for (std::size_t first = 0; first < count; first += piece.size()) {
    piece.resize(std::min(longest_piece, count - first));
    std::ranges::iota(piece, first);
    check(select_rows(*whole, {count}, first, piece.size()));
    check(H5Dwrite(*dataset, native(Type::int64), *space({piece.size()}), *whole, H5P_DEFAULT, piece.data()));
  }
}

void Hdf5File::add_virtual_dataset(const std::string& path, Type type, const Shape& shape,
                                   const std::vector<Slab>& slabs) {
  const Handle properties = dataset_properties();
  std::size_t first = 0;
  for (const Slab& slab : slabs) {
    const Handle shown = space(shape);
    const Handle source = space(slab.shape);
    const auto row_size = [](const Shape& of) {
      return std::accumulate(of.begin() + 1, of.end(), std::size_t{1}, std::multiplies{});
    };
    const std::size_t rows = slab.rows * row_size(slab.shape) / row_size(shape);
    check(select_rows(*shown, shape, first, rows));
    check(select_rows(*source, slab.shape, 0, slab.rows));
    check(H5Pset_virtual(*properties, *shown, slab.file.c_str(), slab.path.c_str(), *source));
    first += rows;
  }
  const Handle dataset(check(
      H5Dcreate2(file_, path.c_str(), native(type), *space(shape), *creating_groups(), *properties, H5P_DEFAULT)));
}

void Hdf5File::add_alias(const std::string& path, const std::string& target) {
  check(H5Lcreate_hard(file_, target.c_str(), file_, path.c_str(), *creating_groups(), H5P_DEFAULT));
}

void Hdf5File::add_link(const std::string& path, const std::string& file, const std::string& target) {
  check(H5Lcreate_external(file.c_str(), target.c_str(), file_, path.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

void Hdf5File::set_attribute(const std::string& group, const std::string& name, const std::string& text) {
  const Handle type(check(H5Tcopy(H5T_C_S1)));
  check(H5Tset_size(*type, text.size()));
  check(H5Tset_strpad(*type, H5T_STR_NULLPAD));
  write_attribute(group, name, *type, {}, text.data());
}

void Hdf5File::set_attribute(const std::string& group, const std::string& name, const std::vector<std::string>& texts) {
  const Handle type(check(H5Tcopy(H5T_C_S1)));
  check(H5Tset_size(*type, H5T_VARIABLE));
  check(H5Tset_cset(*type, H5T_CSET_UTF8));
  std::vector<const char*> pointers;
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  write_attribute(group, name, *type, {texts.size()}, static_cast<const void*>(pointers.data()));
}

void Hdf5File::set_attribute(const std::string& group, const std::string& name, std::int64_t value) {
  write_attribute(group, name, H5T_NATIVE_INT64, {}, &value);
}

void Hdf5File::set_attribute(const std::string& group, const std::string& name,
                             const std::vector<std::int64_t>& values) {
  write_attribute(group, name, H5T_NATIVE_INT64, {values.size()}, values.data());
}

void Hdf5File::set_attribute(const std::string& group, const std::string& name, const std::vector<double>& values) {
  write_attribute(group, name, H5T_NATIVE_DOUBLE, {values.size()}, values.data());
}

void Hdf5File::close() {
  check(H5Fclose(std::exchange(file_, -1)));
  turn_.unlock();
  File(path_, O_WRONLY).sync();
}

void Hdf5File::write_attribute(const std::string& group, const std::string& name, hid_t type, const Shape& shape,
                               const void* data) {
  if (H5Lexists(file_, group.c_str(), H5P_DEFAULT) <= 0) {
    const Handle created(check(H5Gcreate2(file_, group.c_str(), *creating_groups(), H5P_DEFAULT, H5P_DEFAULT)));
  }
  const Handle attribute(check(H5Acreate_by_name(file_, group.c_str(), name.c_str(), type, *space(shape), H5P_DEFAULT,
                                                 H5P_DEFAULT, H5P_DEFAULT)));
  check(H5Awrite(*attribute, type, data));
}

std::int64_t Hdf5File::check(std::int64_t status) const {
  if (status < 0) throw_system_error("cannot write " + path_.string());
  return status;
}

Hdf5File::Handle Hdf5File::space(const Shape& shape) const {
  const std::vector<hsize_t> lengths(shape.begin(), shape.end());
  return Handle(check(H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr)));
}

Hdf5File::Handle Hdf5File::creating_groups() const {
  Handle properties(check(H5Pcreate(H5P_LINK_CREATE)));
  check(H5Pset_create_intermediate_group(*properties, 1));
  return properties;
}

}  // namespace sim::io
