#include "particles/state.hpp"

#include <cmath>
#include <numeric>
#include <utility>

namespace sim::particles {
namespace {

// The share of a word that an axis with walls takes. Under a half, no distance along it wraps.
constexpr double walled_share = 0.4375;

double ticks_in_word(bool is_double) { return is_double ? 0x1p64 : 0x1p32; }

template <class Stored, class Wanted>
std::vector<Wanted> download_as(Device& device, const void* source, std::size_t count) {
  const std::vector<Stored> values = download_values<Stored>(device, source, count);
  return {values.begin(), values.end()};
}

}  // namespace

Geometry geometry_of(const scenario::Box& box, bool is_double) {
  Geometry geometry{};
  for (int axis = 0; axis < box.dimensions; ++axis) {
    const double ticks = ticks_in_word(is_double) * (box.periodic.at(axis) ? 1 : walled_share);
    geometry.origin[axis] = box.origin.at(axis);
    geometry.tick[axis] = box.size.at(axis) / ticks;
    if (!box.periodic.at(axis)) geometry.top[axis] = static_cast<UInt64>(ticks);
  }
  return geometry;
}

State::State(Device& on, const Configuration& configuration, const Properties& properties, bool in_double)
    : device(on),
      is_double(in_double),
      count(configuration.count()),
      padded(round_up(count, slot_group)),
      census(configuration.census()),
      column_count(properties.columns()),
      box(*configuration.box),
      configuration_(configuration),
      properties_(properties) {}

double State::memory() const {
  constexpr int record_arrays = 6;
  return static_cast<double>(padded) *
         static_cast<double>((4 * record_arrays + 2 * column_count) * real_bytes() + 4 * sizeof(int));
}

Store<AnyReal> State::store() const {
  using Records = Record<Store<AnyReal>::Word>;
  return {positions.data<Records>(),
          velocities.data<Records>(),
          next_positions.data<Records>(),
          next_velocities.data<Records>(),
          anchors_.data<Records>(),
          columns.data<AnyReal>(),
          next_columns_.data<AnyReal>(),
          slot_of_id_.data<int>(),
          images_.data<Array<int, 3>>(),
          status_on_device.data<Status>(),
          count,
          padded,
          geometry_of(box, is_double),
          properties_.user_fields.columns(),
          labels.data<Int64>(),
          fates.data<Fate>(),
          covered()};
}

double State::volume() const { return box.volume() * std::pow(status.scale, box.dimensions); }

double State::narrowest() const {
  double narrowest = std::ranges::max(box.size);
  for (int axis = 0; axis < box.dimensions; ++axis) {
    if (box.periodic.at(axis)) narrowest = std::min(narrowest, box.size.at(axis));
  }
  return narrowest * status.scale;
}

double State::longest_reach() const {
  const bool is_periodic = std::ranges::count(box.periodic, true) > 0;
  return is_periodic ? narrowest() / 2 * (1 + 1e-12) : std::numeric_limits<double>::max();
}

void State::start() {
  for (Buffer* records : {&positions, &velocities, &next_positions, &next_velocities, &anchors_, &energies}) {
    *records = device.allocate((padded + slot_group) * (4 * real_bytes()));
  }
  for (Buffer* values : {&columns, &next_columns_}) *values = device.allocate(real_bytes() * padded * column_count);
  status_on_device = device.allocate(sizeof(Status));
  send_status();
  std::vector<int> slots(count);
  std::iota(slots.begin(), slots.end(), 0);
  slot_of_id_ = upload_new(device, slots);
  is_double ? upload_particles<double>() : upload_particles<float>();
  set_properties(0);
}

template <class Real>
void State::upload_particles() {
  using Word = typename Store<Real>::Word;
  std::vector<Record<Word>> places(count);
  std::vector<Record<Word>> motions(count);
  std::vector<Array<int, 3>> images(count);
#pragma omp parallel for
  for (int id = 0; id < count; ++id) {
    for (int axis = 0; axis < box.dimensions; ++axis) {
      const long double share =
          (static_cast<long double>(configuration_.positions[id][axis]) - box.origin[axis]) / box.size[axis];
      const long double ticks = box.periodic[axis] ? share : std::clamp<long double>(share, 0, 1) * walled_share;
      const auto whole = static_cast<__int128>(std::rint(ticks * ticks_in_word(is_double)));
      places[id].words[axis] = static_cast<Word>(whole);
      images[id][axis] = static_cast<int>(whole >> (8 * sizeof(Word)));
      motions[id].words[axis] = with_bits_of<Word>(static_cast<Real>(configuration_.velocities[id][axis]));
    }
    places[id].words[3] = configuration_.types[id];
    motions[id].words[3] = id;
  }
  for (const Buffer* records : {&positions, &anchors_})
    device.upload(records->data(), std::as_bytes(std::span(places)));
  device.upload(velocities.data(), std::as_bytes(std::span(motions)));
  images_ = upload_new(device, images);
}

void State::set_properties(std::size_t stage) {
  for (int property = 0; property < property_count; ++property) {
    std::vector<bool> is_set(configuration_.type_names.size());
    for (int type = 0; type < std::ssize(is_set); ++type)
      is_set[type] = stage == 0 || properties_.changes(stage, property, type);
    if (properties_.column(property) < 0 || std::ranges::count(is_set, true) == 0) continue;
    std::byte* column = columns.data() + real_bytes() * padded * properties_.column(property);
    std::vector<double> values = download_reals(column, count);
    const std::vector<int> slots = download_slots();
    const std::vector<int> types = stage == 0 ? configuration_.types : download_types();
    const std::vector<Int64> names = download_labels();
    for (int id = 0; id < count; ++id) {
      if (is_set[types[id]]) values[slots[id]] = properties_.of_particle(stage, property, types[id], names[id]);
    }
    device.upload(column, as_reals(values));
  }
}

void State::flip() {
  std::swap(positions, next_positions);
  std::swap(velocities, next_velocities);
}

void State::fetch_status() { device.download(std::as_writable_bytes(std::span(&status, 1)), status_on_device.data()); }
void State::send_status() { device.upload(status_on_device.data(), bytes_of(status)); }

Events State::take_events() {
  const Events events = std::exchange(status.events, {});
  if (bytes_of(events) != bytes_of(status.events))
    device.upload(status_on_device.data() + offsetof(Status, events), bytes_of(status.events));
  return events;
}

void State::reset_baths() {
  for (double& side : box.size) side *= status.scale;
  status = {};
  send_status();
}

void State::keep(io::StateArchive& archive) {
  archive.require("precision", is_double ? "double" : "single");
  archive.value("step", step);
  archive.value("box", box.size);
  archive.value("fetched status", status);
  archive.buffer("status", device, status_on_device);
  archive.buffer("positions", device, positions);
  archive.buffer("velocities", device, velocities);
  archive.buffer("anchors", device, anchors_);
  archive.buffer("columns", device, columns);
  archive.buffer("slots", device, slot_of_id_);
  archive.buffer("images", device, images_);
}

void State::at_anchors(double scale, const std::function<void()>& work) {
  const auto download = [&](const Buffer& source) {
    std::vector<std::byte> bytes(source.size());
    device.download(bytes, source.data());
    return bytes;
  };
  const std::vector<std::byte> present_positions = download(positions);
  const std::vector<std::byte> present_status = download(status_on_device);
  const double present_scale = std::exchange(status.scale, scale);
  device.upload(positions.data(), download(anchors_));
  work();
  status.scale = present_scale;
  device.upload(positions.data(), present_positions);
  device.upload(status_on_device.data(), present_status);
}

std::vector<std::byte> State::as_reals(std::span<const double> values) const {
  const std::vector<float> narrow(values.begin(), is_double ? values.begin() : values.end());
  const std::span<const std::byte> bytes = is_double ? std::as_bytes(values) : std::as_bytes(std::span(narrow));
  return {bytes.begin(), bytes.end()};
}

std::vector<double> State::download_reals(const void* source, std::size_t values) const {
  return is_double ? download_as<double, double>(device, source, values)
                   : download_as<float, double>(device, source, values);
}

std::vector<int> State::download_slots() const { return download_as<int, int>(device, slot_of_id_.data(), count); }

std::vector<Int64> State::download_labels() const {
  return labels.size() > 0 ? download_values<Int64>(device, labels.data(), count) : counting_numbers(count);
}

std::vector<int> State::download_types() const {
  const std::vector<UInt64> words = download_words(positions);
  std::vector<int> types = download_slots();
  for (int& slot : types) slot = static_cast<int>(words[std::size_t{4} * slot + 3]);
  return types;
}

std::vector<UInt64> State::download_words(const Buffer& records) const {
  const std::size_t words = std::size_t{4} * count;
  return is_double ? download_as<UInt64, UInt64>(device, records.data(), words)
                   : download_as<UInt32, UInt64>(device, records.data(), words);
}

}  // namespace sim::particles
