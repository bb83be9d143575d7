#pragma once

#include "device/device.hpp"
#include "io/state_archive.hpp"
#include "particles/kernels/routes.hpp"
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

template <class Stored, class Wanted>
std::vector<Wanted> download_as(Device& device, const void* source, std::size_t count) {
  const std::vector<Stored> values = download_values<Stored>(device, source, count);
  return {values.begin(), values.end()};
}

// Slots for a count that goes up and down.
inline int room_to_spare(int count) { return round_up(count + count / 16, slot_group); }

// 0, 1, 2...
Buffer upload_counting(Device& device, int count);

Geometry geometry_of(const scenario::Box& box, bool is_double);

// One array of what belongs to each particle or term.
struct Lane {
  Strided rows;
  int words;

  Lane(Strided first, int words_each) : rows(first), words(words_each) {}
  Lane(void* data, std::size_t item_bytes)
      : Lane({static_cast<int*>(data), static_cast<Int64>(item_bytes / sizeof(int))},
             static_cast<int>(item_bytes / sizeof(int))) {}
};

using Cargo = std::vector<Lane>;

// This rank's particles on the device.
class State {
 public:
  State(Device& on, const Configuration& configuration, const Properties& properties, bool in_double);

  Device& device;
  const bool is_double;
  const bool is_split = parallel::is_split();
  int count;
  int ghosts = 0;
  int padded;
  int own_room;            // the part of that which is for this rank's own
  int total;               // on all ranks
  Census census;           // likewise
  double ghost_width = 0;  // at `status.scale` 1
  Region domain{{all_spots, all_spots, all_spots}};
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
  // The slots in use, with the ghosts'.
  [[nodiscard]] int held() const { return is_split ? covered() + ghosts : count; }
  [[nodiscard]] double memory() const;
  [[nodiscard]] Store<AnyReal> store() const;
  [[nodiscard]] double volume() const;
  // The shortest periodic side as it is now, or else the longest of all.
  [[nodiscard]] double narrowest() const;
  // Of a search that must not meet two images of a particle.
  [[nodiscard]] double longest_reach() const;

  [[nodiscard]] Lane lane(const Buffer& records) const { return {records.data(), 4 * real_bytes()}; }
  [[nodiscard]] Cargo column_lanes() const;
  // Of the last word of each record: a position's type, or a velocity's id.
  [[nodiscard]] Strided tags(const Buffer& records) const { return lane(records).rows.from_word(is_double ? 6 : 3); }
  [[nodiscard]] Spots spots() const { return {lane(positions).rows.from_word(is_double ? 1 : 0), is_double ? 2 : 1}; }
  // The length of a spot's unit along an axis.
  [[nodiscard]] double spot_length(int axis) const { return geometry_of(box, false).tick[axis] * status.scale; }
  // A distance along each axis, rounded up.
  [[nodiscard]] Spot in_spots(double distance) const;
  // What is farther than this from all other ranks' domains.
  [[nodiscard]] Region core(double distance) const;

  void start();
  // Writes the properties that a stage changes.
  void set_properties(std::size_t stage);
  // Makes the next arrays the present ones.
  void flip();
  void flip_columns() { std::swap(columns, next_columns_); }
  // Collective. A halt, a loss or an event on any rank is then one on all.
  void fetch_status();
  void fetch_own_status();
  void send_status();
  // Returns those of the fetched status, and clears them.
  Events take_events();
  // Takes a barostat's scale into the box, and puts thermostats at rest.
  void reset_baths();
  // Returns where this rank's particles lie in the arrays by id. Several ranks are restored with `is_dealt_here`.
  parallel::Share keep(io::StateArchive& archive);
  // Does `work` with the particles where they were at the last sort, in a box of that `scale`, and puts them back.
  void at_anchors(double scale, const std::function<void()>& work);

  [[nodiscard]] std::vector<std::byte> as_reals(std::span<const double> values) const;
  [[nodiscard]] std::vector<double> download_reals(const void* source, std::size_t values) const;
  [[nodiscard]] std::vector<int> download_slots() const;
  // These three are in the order of the arrays by id.
  [[nodiscard]] std::vector<Int64> download_ids() const;
  [[nodiscard]] std::vector<Int64> download_labels() const;
  [[nodiscard]] std::vector<int> download_types() const;
  [[nodiscard]] parallel::Share share() const;
  // Among several ranks: the periodic faces that each of this rank's own has crossed.
  [[nodiscard]] std::vector<Array<int, 3>> download_images() const;
  // The four words of each slot.
  [[nodiscard]] std::vector<UInt64> download_words(const Buffer& records) const;

 private:
  friend class Domain;
  friend class Population;

  template <class Real>
  void upload_particles();

  const Configuration& configuration_;
  const Properties& properties_;
  Buffer anchors_;
  Buffer next_columns_;
  Buffer slot_of_id_;
  Buffer images_;
  Buffer stowed_;  // the present positions, while several ranks work at the anchors
};

}  // namespace sim::particles
