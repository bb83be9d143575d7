#pragma once

#include "particles/configuration.hpp"

namespace sim::particles {

// From the box's origin, and wrapped along its periodic axes.
Point folded(const scenario::Box& box, const Point& position);

// Cuts a box into cells that are at least some times as wide as a distance. Every axis wraps, and points must be
// `folded`.
class Tiling {
 public:
  // Keys count the cells if there are no more than `most_keys`. Otherwise only those along x follow each other.
  Tiling(const scenario::Box& box, double distance, double widths, double most_keys = 0);

  struct Near {
    std::array<int, 3> cells;
    int count;
  };

  // Those that come within the distance of a point, its own first.
  struct Cells {
    const Tiling& tiling;
    std::array<Near, 3> axes;

    [[nodiscard]] UInt64 own_key() const {
      return tiling.row_key(axes[1].cells[0], axes[2].cells[0]) + axes[0].cells[0];
    }

    template <class Visit>
    void for_each_row(Visit visit) const {
      for (int k = 0; k < axes[2].count; ++k) {
        for (int j = 0; j < axes[1].count; ++j) visit(tiling.row_key(axes[1].cells[j], axes[2].cells[k]));
      }
    }

    template <class Visit>
    void for_each_key(Visit visit) const {
      for_each_row([&](UInt64 row) {
        for (int i = 0; i < axes[0].count; ++i) visit(row + axes[0].cells[i]);
      });
    }
  };

  [[nodiscard]] Cells cells_near(const Point& point) const {
    return {*this, {along(point, 0), along(point, 1), along(point, 2)}};
  }
  [[nodiscard]] UInt64 key_of(const Point& point) const {
    return row_key(cell(point, 1), cell(point, 2)) + cell(point, 0);
  }

 private:
  [[nodiscard]] int cell(const Point& point, int axis) const {
    return std::min(static_cast<int>(point[axis] * density_[axis]), cells_[axis] - 1);
  }

  [[nodiscard]] Near along(const Point& point, int axis) const {
    const int cells = cells_[axis];
    if (cells == 1) return {{}, 1};
    const double place = point[axis] * density_[axis];
    const int own = cell(point, axis);
    const int above = own + 1 < cells ? own + 1 : 0;
    const int below = (own > 0 ? own : cells) - 1;
    const bool reaches_above = place + margin_[axis] >= own + 1;
    const bool reaches_below = place - margin_[axis] <= own;
    return {{own, reaches_above ? above : below, below},
            1 + static_cast<int>(reaches_above) + static_cast<int>(reaches_below)};
  }

  [[nodiscard]] UInt64 row_key(UInt64 y, UInt64 z) const { return (y + cells_[1] * z) * row_factor_ >> 24; }

  Point density_{};  // of cells
  Point margin_{};   // the distance, in cells
  std::array<int, 3> cells_{1, 1, 1};
  UInt64 row_factor_ = 0x9E3779B97F4A7C15;
};

// Says whether a folded point is at least some distance from all those of a set.
class Crowd {
 public:
  // It may hold more than are `expected`, at some cost. Cells of more `widths` suit a sparser set.
  Crowd(const scenario::Box& box, double distance, double expected, double widths = 1);

  // No more than it was made for. Neighbours along a chain may be exactly this far apart.
  void set_distance(double distance) { least_square_ = distance * distance * (1 - 1e-12); }
  [[nodiscard]] bool has_room(const Point& point) const;
  void add(const Point& point);
  // It must be there.
  void remove(const Point& point);

 private:
  struct alignas(32) Member {
    Point point;
    int next;  // in its bucket, or among the vacant
  };

  int& bucket_of(const Point& point) { return firsts_[tiling_.key_of(point) & (firsts_.size() - 1)]; }

  [[nodiscard]] bool is_clear(const Point& point, int first) const;

  Point periods_;
  double least_square_ = 0;
  std::vector<int> firsts_;  // in each bucket
  Tiling tiling_;
  std::vector<Member> members_;
  int vacant_ = -1;
};

// A crowd that ranks share. Space is dealt out in tiles, which spreads a drop as evenly as a full box, and each rank
// keeps the points in and around its own.
class SharedCrowd {
 public:
  // It serves this distance or any less, and about this many points on all ranks.
  SharedCrowd(const scenario::Box& box, double distance, double expected);

  const double widest;
  const double room;
  int rows = 0;  // of this rank's particles, those that it has been told of

  // Collective. Adds the particles after `rows`.
  void catch_up(const Configuration& all);
  void set_distance(double distance) { own_.set_distance(distance); }
  // False unless the point is in this rank's tiles.
  [[nodiscard]] bool has_room_here(const Point& point) const;
  // Every rank is told of every change.
  void add(const Point& point);
  void remove(const Point& point);

 private:
  [[nodiscard]] int owner_of(UInt64 key) const { return static_cast<int>(key % ranks_); }
  [[nodiscard]] bool is_kept(const Point& point) const;

  int rank_ = parallel::rank();
  UInt64 ranks_ = parallel::size();
  Tiling tiles_;
  Crowd own_;
};

// Keeps crowds from one entry of `create` to the next, so that each entry costs only its own size.
class Crowds {
 public:
  // Collective. One that holds all the particles so far, and suits this many more.
  SharedCrowd& ready_for(const Configuration& all, double distance, double more);

 private:
  std::map<int, SharedCrowd> by_octave_;  // of the distance
};

}  // namespace sim::particles
