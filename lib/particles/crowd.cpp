#include "particles/crowd.hpp"

#include <bit>
#include <cmath>

#include "core/huge_pages.hpp"

namespace sim::particles {
namespace {

// In distances. A rank then keeps about 1.4 times its share.
constexpr double tile_widths = 16;

// A few tiles cannot be dealt out evenly.
double most_for_a_rank(double total) {
  return std::min(total, 1.5 * total / parallel::size() + std::pow(2 * tile_widths, 3));
}

std::vector<int> empty_buckets(double points) {
  const std::size_t count = std::bit_ceil(static_cast<std::size_t>(4 * points));
  std::vector<int> buckets;
  reserve_more(buckets, count);
  buckets.resize(count, -1);
  return buckets;
}

}  // namespace

Point folded(const scenario::Box& box, const Point& position) {
  Point point{};
  for (int axis = 0; axis < box.dimensions; ++axis) {
    const double side = box.size[axis];
    double offset = position[axis] - box.origin[axis];
    if (box.periodic[axis] && (offset < 0 || offset > side)) offset -= side * std::floor(offset / side);
    point[axis] = std::clamp(offset, 0.0, side);
  }
  return point;
}

Tiling::Tiling(const scenario::Box& box, double distance, double widths, double most_keys) {
  for (int axis = 0; axis < box.dimensions; ++axis) {
    cells_.at(axis) = static_cast<int>(std::clamp(box.size.at(axis) / (distance * widths), 1.0, 1e6));
    density_.at(axis) = cells_.at(axis) / box.size.at(axis);
    margin_.at(axis) = distance * density_.at(axis);
  }
  if (static_cast<double>(cells_[0]) * cells_[1] * cells_[2] <= most_keys)
    row_factor_ = static_cast<UInt64>(cells_[0]) << 24;
}

Crowd::Crowd(const scenario::Box& box, double distance, double expected, double widths)
    : firsts_(empty_buckets(expected)), tiling_(box, distance, widths, static_cast<double>(firsts_.size())) {
  set_distance(distance);
  for (int axis = 0; axis < 3; ++axis)
    periods_.at(axis) =
        axis < box.dimensions && box.periodic.at(axis) ? box.size.at(axis) : std::numeric_limits<double>::infinity();
  reserve_more(members_, static_cast<std::size_t>(expected));
}

inline bool Crowd::is_clear(const Point& point, int first) const {
  for (int other = first; other >= 0; other = members_[other].next) {
    double square = 0;
    unroll<3>([&]<int A>() {
      const double direct = std::abs(point[A] - members_[other].point[A]);
      const double gap = std::min(direct, periods_[A] - direct);
      square += gap * gap;
    });
    if (square < least_square_) return false;
  }
  return true;
}

bool Crowd::has_room(const Point& point) const {
  const std::size_t mask = firsts_.size() - 1;
  const Tiling::Cells near = tiling_.cells_near(point);
  // A clash is likeliest in the point's own cell. The other rows are on their way meanwhile.
  near.for_each_row([&](UInt64 row) { __builtin_prefetch(&firsts_[(row + near.axes[0].cells[0]) & mask]); });
  if (!is_clear(point, firsts_[near.own_key() & mask])) return false;
  std::array<int, 27> firsts;
  int found = 0;
  near.for_each_key([&](UInt64 key) {
    firsts[found] = firsts_[key & mask];
    found += static_cast<int>(firsts[found] >= 0);
  });
  for (const int first : std::span(firsts).first(found)) __builtin_prefetch(&members_[first]);
  for (int i = firsts_[near.own_key() & mask] >= 0 ? 1 : 0; i < found; ++i) {
    if (!is_clear(point, firsts[i])) return false;
  }
  return true;
}

void Crowd::add(const Point& point) {
  if (vacant_ < 0) {
    vacant_ = static_cast<int>(members_.size());
    members_.push_back({{}, -1});
  }
  const int place = std::exchange(vacant_, members_[vacant_].next);
  members_[place] = {point, std::exchange(bucket_of(point), place)};
}

void Crowd::remove(const Point& point) {
  int* link = &bucket_of(point);
  while (members_[*link].point != point) link = &members_[*link].next;
  const int place = std::exchange(*link, members_[*link].next);
  members_[place].next = std::exchange(vacant_, place);
}

SharedCrowd::SharedCrowd(const scenario::Box& box, double distance, double expected)
    : widest(distance),
      room(expected),
      tiles_(box, distance, tile_widths),
      own_(box, distance, most_for_a_rank(expected)) {}

void SharedCrowd::catch_up(const Configuration& all) {
  std::vector<std::vector<Point>> to_each(ranks_);
  for (const Point& position : std::span(all.positions).subspan(std::exchange(rows, all.count()))) {
    const Point point = folded(*all.box, position);
    tiles_.cells_near(point).for_each_key([&](UInt64 key) {
      std::vector<Point>& points = to_each[owner_of(key)];
      if (points.empty() || points.back() != point) points.push_back(point);
    });
  }
  for (const std::vector<Point>& points : parallel::all_to_all(std::move(to_each))) {
    for (const Point& point : points) own_.add(point);
  }
}

bool SharedCrowd::has_room_here(const Point& point) const {
  return (ranks_ == 1 || owner_of(tiles_.key_of(point)) == rank_) && own_.has_room(point);
}

bool SharedCrowd::is_kept(const Point& point) const {
  bool is_near = ranks_ == 1;
  if (!is_near) tiles_.cells_near(point).for_each_key([&](UInt64 key) { is_near |= owner_of(key) == rank_; });
  return is_near;
}

void SharedCrowd::add(const Point& point) {
  if (is_kept(point)) own_.add(point);
}

void SharedCrowd::remove(const Point& point) {
  if (is_kept(point)) own_.remove(point);
}

// One that is made again gets a width or room to spare, so that this is seldom needed.
SharedCrowd& Crowds::ready_for(const Configuration& all, double distance, double more) {
  const int octave = std::ilogb(distance);
  double widest = distance;
  double room = all.total() + more;
  if (const auto old = by_octave_.find(octave); old != by_octave_.end()) {
    const SharedCrowd& crowd = old->second;
    const bool is_narrow = crowd.widest < distance;
    const bool is_full = crowd.room < room;
    widest = is_narrow ? std::max(distance, 1.1 * crowd.widest) : crowd.widest;
    room = is_full ? std::max(room, 1.5 * crowd.room) : crowd.room;
    if (is_narrow || is_full) by_octave_.erase(old);
  }
  SharedCrowd& crowd = by_octave_.try_emplace(octave, *all.box, widest, room).first->second;
  crowd.set_distance(distance);
  crowd.catch_up(all);
  return crowd;
}

}  // namespace sim::particles
