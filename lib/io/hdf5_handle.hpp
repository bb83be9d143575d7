#pragma once

#include <hdf5.h>

#include <utility>

#include "io/hdf5.hpp"

// What the reader and the writer of HDF5 files share.
namespace sim::io {

class Hdf5Handle {
 public:
  explicit Hdf5Handle(hid_t id) : id_(id) {}
  Hdf5Handle(Hdf5Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  ~Hdf5Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  hid_t operator*() const { return id_; }

 private:
  hid_t id_;
};

// Readies the library, which not every build allows two threads to use at once.
inline std::unique_lock<std::recursive_mutex> take_hdf5_turn() {
  static std::recursive_mutex library;
  std::unique_lock turn(library);
  // After a failed write, HDF5's own clean-up at exit crashes on the file that it could not close.
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return turn;
}

inline Hdf5Handle unlocked_access() {
  Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(*access, false, true);
  return access;
}

inline hid_t native(Type type) {
  if (type == Type::uint8) return H5T_NATIVE_UINT8;
  if (type == Type::int32) return H5T_NATIVE_INT32;
  if (type == Type::int64) return H5T_NATIVE_INT64;
  return type == Type::float32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
}

inline herr_t select_rows(hid_t space, const Shape& shape, std::size_t first, std::size_t rows) {
  std::vector<hsize_t> start(shape.size());
  std::vector<hsize_t> count(shape.begin(), shape.end());
  start[0] = first;
  count[0] = rows;
  return H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
}

}  // namespace sim::io
