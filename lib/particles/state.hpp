#pragma once

#include "device/device.hpp"
#include "io/state_archive.hpp"
#include "particles/properties.hpp"

namespace sim::particles {

// Kernels' arguments hold their precision only behind pointers, so the host builds them for either as if for this.
using AnyReal = double;

template <class T>
Buffer upload_new(Device& device, const std::vector<T>& values) {
  Buffer buffer = device.allocate(values.size() * sizeof(T));
  if (!values.empty()) device.upload(buffer.data(), std::as_bytes(std::span(values)));
  return buffer;
}

template <class T>
std::vector<T> download_values(Device& device, const void* source, std::size_t count) {
  std::vector<T> values(count);
  if (count > 0) device.download(std::as_writable_bytes(std::span(values)), source);
  return values;
}

Geometry geometry_of(const scenario::Box& box, bool is_double);

// The particles on the device.
class State {
 public:
  State(Device& on, const Configuration& configuration, const Properties& properties, bool in_double);

  Device& device;
  const bool is_double;
  int count;
  int padded;
  Census census;
  const int column_count;
  scenario::Box box;  // at `status.scale` 1
  Status status;      // as last fetched
  Int64 step = 0;

  Buffer positions;
  Buffer velocities;
  Buffer next_positions;
  Buffer next_velocities;
  Buffer columns;
  Buffer energies;
  Buffer status_on_device;
  Buffer labels;
  Buffer fates;

  [[nodiscard]] std::size_t real_bytes() const { return is_double ? sizeof(double) : sizeof(float); }
  [[nodiscard]] std::string real_name() const { return is_double ? "double" : "float"; }
  [[nodiscard]] int covered() const { return round_up(count, slot_group); }
  [[nodiscard]] double memory() const;
  [[nodiscard]] Store<AnyReal> store() const;
  [[nodiscard]] double volume() const;
  // The shortest periodic side as it is now, or else the longest of all.
  [[nodiscard]] double narrowest() const;
  // Of a search that must not meet two images of a particle.
  [[nodiscard]] double longest_reach() const;

  void start();
  // Writes the properties that a stage changes.
  void set_properties(std::size_t stage);
  // Makes the next arrays the present ones.
  void flip();
  void flip_columns() { std::swap(columns, next_columns_); }
  void fetch_status();
  void send_status();
  // Returns those of the fetched status, and clears them.
  Events take_events();
  // Takes a barostat's scale into the box, and puts thermostats at rest.
  void reset_baths();
  void keep(io::StateArchive& archive);
  // Does `work` with the particles where they were at the last sort, in a box of that `scale`, and puts them back.
  void at_anchors(double scale, const std::function<void()>& work);

  [[nodiscard]] std::vector<std::byte> as_reals(std::span<const double> values) const;
  [[nodiscard]] std::vector<double> download_reals(const void* source, std::size_t values) const;
  [[nodiscard]] std::vector<int> download_slots() const;
  // These two are by id.
  [[nodiscard]] std::vector<Int64> download_labels() const;
  [[nodiscard]] std::vector<int> download_types() const;
  // The four words of each slot.
  [[nodiscard]] std::vector<UInt64> download_words(const Buffer& records) const;

 private:
  friend class Population;

  template <class Real>
  void upload_particles();

  const Configuration& configuration_;
  const Properties& properties_;
  Buffer anchors_;
  Buffer next_columns_;
  Buffer slot_of_id_;
  Buffer images_;
};

}  // namespace sim::particles
