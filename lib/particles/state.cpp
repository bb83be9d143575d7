#include "particles/state.hpp"

#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/stopwatch.hpp"
#include "core/threads.hpp"
#include "parallel/exchange.hpp"

namespace sim::particles {
namespace {

// The share of a word that an axis with walls takes. Under a half, no distance along it wraps.
constexpr double walled_share = 0.4375;

double ticks_in_word(bool is_double) { return is_double ? 0x1p64 : 0x1p32; }

// From the box's origin, unwrapped. It is rounded 32 bits at a time, which is much faster than all at once.
template <class Word>
__int128 ticks_at(const scenario::Box& box, int axis, long double position) {
  const long double share = (position - box.origin[axis]) / box.size[axis];
  const long double coarse =
      (box.periodic[axis] ? share : std::clamp<long double>(share, 0, 1) * walled_share) * 0x1p32L;
  const Int64 high = std::llrint(coarse);
  if constexpr (sizeof(Word) == 4) return high;
  return (static_cast<__int128>(high) << 32) + std::llrint((coarse - high) * 0x1p32L);
}

}  // namespace

Buffer upload_counting(Device& device, int count) {
  std::vector<int> numbers(count);
  std::ranges::iota(numbers, 0);
  return upload_new(device, numbers);
}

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
      padded(round_up(std::max(count, 1), slot_group)),
      own_room(is_split ? room_to_spare(padded) : padded),
      total(configuration.total()),
      census(configuration.census),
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
          covered(),
          is_split};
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
  const bool is_periodic = std::ranges::contains(box.periodic, true);
  return is_periodic ? narrowest() / 2 * (1 + 1e-12) : std::numeric_limits<double>::max();
}

Cargo State::column_lanes() const {
  Cargo lanes;
  for (int column = 0; column < column_count; ++column)
    lanes.emplace_back(columns.data() + real_bytes() * padded * column, real_bytes());
  return lanes;
}

Spot State::in_spots(double distance) const {
  Spot spots{};
  // The margins cover the rounding of a distance in single precision, and of two spots.
  for (int axis = 0; axis < box.dimensions && distance > 0; ++axis)
    spots[axis] = static_cast<UInt32>(std::min(distance * (1 + 1e-5) / spot_length(axis) + 3, 0x1p31 + 1));
  return spots;
}

Region State::core(double distance) const {
  const Spot margin = in_spots(distance);
  Region inner = domain;
  for (int axis = 0; axis < 3; ++axis) {
    if (domain.size[axis] == all_spots) continue;
    inner.low[axis] += margin[axis];
    inner.size[axis] -= std::min(inner.size[axis], UInt64{2} * margin[axis]);
  }
  return inner;
}

void State::start() {
  for (Buffer* records : {&positions, &velocities, &next_positions, &next_velocities, &anchors_, &energies}) {
    *records = device.allocate((padded + slot_group) * (4 * real_bytes()));
  }
  for (Buffer* values : {&columns, &next_columns_}) *values = device.allocate(real_bytes() * padded * column_count);
  status_on_device = device.allocate(sizeof(Status));
  send_status();
  slot_of_id_ = upload_counting(device, padded);
  is_double ? upload_particles<double>() : upload_particles<float>();
  set_properties(0);
}

// It goes in pieces, so that the host needs no second copy of all.
template <class Real>
void State::upload_particles() {
  using Word = typename Store<Real>::Word;
  constexpr int longest_piece = 1 << 17;
  images_ = device.allocate(count * sizeof(Array<int, 3>));
  std::vector<Record<Word>> places(std::min(count, longest_piece));
  std::vector<Record<Word>> motions(places.size());
  std::vector<Array<int, 3>> images(places.size());
  for (int first = 0; first < count; first += longest_piece) {
    const int length = std::min(count - first, longest_piece);
    for_each_in_parallel(length, [&](Int64 i) {
      const int row = first + static_cast<int>(i);
      for (int axis = 0; axis < box.dimensions; ++axis) {
        const __int128 ticks = ticks_at<Word>(box, axis, configuration_.positions[row][axis]);
        places[i].words[axis] = static_cast<Word>(ticks);
        images[i][axis] = static_cast<int>(ticks >> (8 * sizeof(Word)));
        motions[i].words[axis] = with_bits_of<Word>(static_cast<Real>(configuration_.velocities[row][axis]));
      }
      places[i].words[3] = configuration_.types[row];
      motions[i].words[3] = configuration_.id_at(row);
    });
    const auto send = [&]<class T>(const Buffer& buffer, const std::vector<T>& piece) {
      device.upload(buffer.data<T>() + first, std::as_bytes(std::span(piece).first(length)));
    };
    send(positions, places);
    send(velocities, motions);
    send(images_, images);
  }
  device.copy(anchors_.data(), positions.data(), count * sizeof(Record<Word>));
}

void State::set_properties(std::size_t stage) {
  for (int property = 0; property < property_count; ++property) {
    std::vector<bool> is_set(configuration_.type_names.size());
    for (int type = 0; type < std::ssize(is_set); ++type)
      is_set[type] = stage == 0 || properties_.changes(stage, property, type);
    if (properties_.column(property) < 0 || !std::ranges::contains(is_set, true)) continue;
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

void State::fetch_status() {
  fetch_own_status();
  if (!is_split) return;
  auto events = std::bit_cast<std::array<int, sizeof(Events) / sizeof(int)>>(status.events);
  std::array<UInt64, 2 + events.size()> words{static_cast<UInt64>(never - status.halt), status.lost};
  std::ranges::copy(events, words.begin() + 2);
  const ScopedTimer timer(parallel::traffic().waiting);
  parallel::max_each(words);
  status.halt = never - static_cast<Int64>(words[0]);
  status.lost = words[1];
  std::ranges::copy(std::span(words).subspan(2), events.begin());
  status.events = std::bit_cast<Events>(events);
}

void State::fetch_own_status() {
  device.download(std::as_writable_bytes(std::span(&status, 1)), status_on_device.data());
}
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

std::vector<std::byte> State::as_reals(std::span<const double> values) const {
  const std::vector<float> narrow(values.begin(), is_double ? values.begin() : values.end());
  const std::span<const std::byte> bytes = is_double ? std::as_bytes(values) : std::as_bytes(std::span(narrow));
  return {bytes.begin(), bytes.end()};
}

std::vector<double> State::download_reals(const void* source, std::size_t values) const {
  return is_double ? download_as<double, double>(device, source, values)
                   : download_as<float, double>(device, source, values);
}

std::vector<int> State::download_slots() const { return download_as<int, int>(device, slot_of_id_.data(), held()); }

std::vector<Int64> State::download_ids() const {
  if (!is_split) return counting_numbers(count);
  const std::vector<UInt64> words = download_words(velocities);
  std::vector<Int64> ids(words.size() / 4);
  for (std::size_t slot = 0; slot < ids.size(); ++slot) ids[slot] = static_cast<int>(words[4 * slot + 3]);
  return ids;
}

std::vector<Int64> State::download_labels() const {
  return labels.size() > 0 ? download_values<Int64>(device, labels.data(), held()) : download_ids();
}

parallel::Share State::share() const {
  if (!is_split) return {count, parallel::Slice{0, count}};
  const std::vector<Int64> ids = download_ids();
  return {total, std::span(ids).first(count)};
}

std::vector<int> State::download_types() const {
  const std::vector<UInt64> words = download_words(positions);
  std::vector<int> types = download_slots();
  for (int& slot : types) slot = static_cast<int>(words[std::size_t{4} * slot + 3]);
  return types;
}

std::vector<Array<int, 3>> State::download_images() const {
  std::vector<Array<int, 3>> images = download_values<Array<int, 3>>(device, images_.data(), count);
  const std::vector<UInt64> now = download_words(positions);
  const std::vector<UInt64> then = download_words(anchors_);
  const int unused_bits = is_double ? 0 : 32;
  for (std::size_t slot = 0; slot < images.size(); ++slot) {
    for (int axis = 0; axis < 3; ++axis)
      images[slot][axis] += crossing(now[4 * slot + axis] << unused_bits, then[4 * slot + axis] << unused_bits);
  }
  return images;
}

std::vector<UInt64> State::download_words(const Buffer& records) const {
  const std::size_t words = std::size_t{4} * held();
  return is_double ? download_as<UInt64, UInt64>(device, records.data(), words)
                   : download_as<UInt32, UInt64>(device, records.data(), words);
}

}  // namespace sim::particles
