#pragma once

#include "core/kernels/math.hpp"
#include "lattice/kernels/cell_word.hpp"
#include "lattice/kernels/stencil.hpp"

namespace sim::lattice {

// A cell's mask is 0 for plain fluid, then counts the masks in the order written. Ghosts beyond a wall have this one.
constexpr int outside_mask = 255;
constexpr int widest_gap_measured = 128;

struct Census {
  Array<UInt64, outside_mask> cells;  // of each mask
  UInt64 narrowness;                  // widest_gap_measured, less the shortest straight run of fluid between solids
};

struct GeometryArguments {
  FieldView masks;
  FieldView words;
  FieldRange cells;
  Extent extent;
  Census* census;
  Array<UInt8, outside_mask + 1> dynamics;  // of each mask
  int fluids;
  int moving_faces;  // a bit for each

  [[nodiscard]] constexpr bool is_solid(UInt8 mask) const { return dynamics[mask] >= fluids; }

  // A bit for each face that a cell lies beyond.
  [[nodiscard]] constexpr int faces_crossed(const Cell& cell) const {
    int faces = 0;
    unroll<3>([&]<int A>() { faces |= (cell[A] < 0 ? 1 : cell[A] >= extent.size[A] ? 2 : 0) << 2 * A; });
    return faces;
  }
};

template <class Shapes>
struct Paint {
  using Arguments = GeometryArguments;
  using Numbers = Array<double, Shapes::number_count>;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    for_each_element(block, arguments.cells, [&](const Cell& here, int /*component*/) {
      const Cell cell = arguments.extent.original(here);
      FieldAccessor<UInt8>(arguments.masks, here).get() =
          arguments.faces_crossed(cell) != 0 ? outside_mask
                                             : static_cast<UInt8>(Shapes::template mask<double>(
                                                   numbered_centre_of(cell, arguments.extent.size), numbers.items)[0]);
    });
  }
};

template <int D>
struct TakeCensus {
  using Arguments = GeometryArguments;
  using Numbers = double;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& /*numbers*/) {
    int counted_mask = 0;
    UInt64 count = 0;
    int narrowest = widest_gap_measured;
    for_each_element(block, arguments.cells, [&](const Cell& here, int /*component*/) {
      const FieldAccessor<const UInt8> mask(arguments.masks, here);
      if (mask.get() != counted_mask) {
        block.atomic_add(&arguments.census->cells[counted_mask], count);
        counted_mask = mask.get();
        count = 0;
      }
      ++count;
      if (arguments.is_solid(mask.get())) return;
      unroll<D>([&]<int A>() {
        Cell back{};
        back[A] = -1;
        if (arguments.is_solid(mask.neighbour(back))) narrowest = run_length<A>(arguments, here, narrowest);
      });
    });
    block.atomic_add(&arguments.census->cells[counted_mask], count);
    block.atomic_max(&arguments.census->narrowness, widest_gap_measured - narrowest);
  }

  template <int Axis>
  static int run_length(const Arguments& arguments, Cell cell, int longest) {
    int length = 0;
    for (; length < longest && !arguments.is_solid(FieldAccessor<const UInt8>(arguments.masks, cell).get()); ++length) {
      cell[Axis] = arguments.extent.original(cell[Axis] + 1, Axis);
    }
    return length;
  }
};

template <class S>
struct WriteWords {
  using Arguments = GeometryArguments;
  using Numbers = double;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& /*numbers*/) {
    for_each_element(block, arguments.cells, [&](const Cell& here, int /*component*/) {
      FieldAccessor<int>(arguments.words, here).get() = word_of(arguments, arguments.extent.original(here));
    });
  }

  static int word_of(const Arguments& arguments, const Cell& cell) {
    const int resting = arguments.fluids + word::resting_solid;
    if (const int faces = arguments.faces_crossed(cell); faces != 0) {
      if ((faces & arguments.moving_faces) == 0) return resting;
      return (arguments.fluids + word::moving_face) | faces * word::beyond_face(0) | word::pushes_fluid;
    }
    const FieldAccessor<const UInt8> mask(arguments.masks, cell);
    const int dynamics = arguments.dynamics[mask.get()];
    if (dynamics == resting) return resting;

    int blocked = 0;
    bool touches_fluid = false;
    unroll<S::size, 1>([&]<int I>() {
      constexpr Cell from{-S::c(I, 0), -S::c(I, 1), -S::c(I, 2)};
      const bool solid = arguments.is_solid(mask.neighbour(from));
      blocked |= solid ? word::blocked(I) : 0;
      touches_fluid |= !solid;
    });
    if (dynamics < arguments.fluids) return dynamics | blocked;
    return dynamics | (touches_fluid ? word::pushes_fluid : 0);
  }
};

}  // namespace sim::lattice
