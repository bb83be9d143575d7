#pragma once

#include "lattice/kernels/geometry.hpp"
#include "lattice/kernels/links.hpp"

// Turns the painted masks into the words and Links that a step reads.
namespace sim::lattice {

// A cell that may need Links is only marked here.
template <class S>
struct WriteWords {
  using Arguments = GeometryArguments;
  using Numbers = double;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& /*numbers*/) {
    for_each_element(block, arguments.cells, [&](const Cell& here, int /*component*/) {
      FieldAccessor<int>(arguments.words, here).get() = word_of(arguments, arguments.extent.stand_in(here));
    });
  }

  static int word_of(const Arguments& arguments, const Cell& cell) {
    const int resting = arguments.fluids + word::resting_solid;
    if (const int crossed = arguments.extent.faces_crossed(cell); crossed != 0) {
      // An inlet takes its edges, so that it lets in all the flow that it is given.
      const int inlets = crossed & arguments.faces_with(Surface::inlet);
      const int faces = inlets != 0 ? inlets : crossed;
      if ((faces & arguments.active_faces) == 0 || (crossed & arguments.mirror_faces) != 0) return resting;
      return (arguments.fluids + word::active_face) | faces * word::beyond_face(0) | word::pushes_fluid;
    }
    const FieldAccessor<const UInt8> mask(arguments.masks, cell);
    const int dynamics = arguments.dynamics[mask.get()];
    int blocked = 0;
    bool touches_fluid = false;
    unroll<S::size, 1>([&]<int I>() {
      constexpr Cell from{-S::c(I, 0), -S::c(I, 1), -S::c(I, 2)};
      const bool solid = arguments.is_solid(mask.neighbour(from));
      blocked |= solid ? word::blocked(I) : 0;
      touches_fluid |= !solid;
    });
    if (dynamics == resting) return resting | (touches_fluid ? 0 : word::buried);
    if (dynamics > resting) return dynamics | (touches_fluid ? word::pushes_fluid : 0);

    for (int i = 1; i < S::size && blocked != 0; ++i) {
      if ((blocked & word::blocked(i)) != 0 && arguments.surface_at(upstream<S>(cell, i)) > Surface::staircase)
        return dynamics | blocked | word::linked;
    }
    return dynamics | blocked;
  }
};

// Fills in the Links of the listed cells, and points their words at them.
template <class S, class Shapes>
struct WriteLinks {
  using Arguments = GeometryArguments;
  using Numbers = Array<double, Shapes::number_count>;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    block.for_each_run(arguments.listed_count, [&](Int64 first, Int64 end) {
      for (Int64 item = first; item < end; ++item) {
        const Cell cell = arguments.listed[item];
        int& own = FieldAccessor<int>(arguments.words, cell).get();
        Links links{.blocked = own & word::any_blocked};
#pragma unroll 1
        for (int i = 1; i < S::size; ++i) {
          if ((links.blocked & word::blocked(i)) != 0) describe(links, i, cell, arguments, numbers);
        }
        const auto number = static_cast<UInt32>(item + 1);
        arguments.links[number] = links;
        const bool is_plain = (links.curved | links.slip | links.open) == 0;
        own = is_plain ? own & ~word::linked
                       : (own & ~word::any_blocked) | static_cast<int>(number << word::dynamics_bits);
      }
    });
  }

  static void describe(Links& links, int i, const Cell& cell, const Arguments& arguments, const Numbers& numbers) {
    const int bit = word::blocked(i);
    const Surface surface = arguments.surface_at(upstream<S>(cell, i));
    if (surface == Surface::outlet) links.open |= bit;
    if (surface == Surface::slip) {
      links.slip |= bit;
      const int axes = normal_axes(i, cell, arguments);
      const bool ends = axes != 0 && normal_axes(S::opposite(S::scaled(i, axes, -1)), cell, arguments) != axes;
      links.detail[i - 1] = axes | (ends ? Links::ends_slip : 0);
    }
    // Interpolation needs fluid behind the cell.
    const int crossed_behind = arguments.extent.faces_crossed(upstream<S>(cell, S::opposite(i)));
    const bool is_open_behind = (crossed_behind & arguments.faces_with(Surface::outlet)) != 0;
    if (surface == Surface::smooth && (links.blocked & word::blocked(S::opposite(i))) == 0 && !is_open_behind) {
      links.detail[i - 1] = way_to_wall(cell, arguments.continued(upstream<S>(cell, i)), arguments, numbers);
      if (links.detail[i - 1] != Links::whole_link / 2) links.curved |= bit;
      if (links.detail[i - 1] < Links::whole_link / 2) links.damped |= bit;
    }
  }

  // A bit for each axis that a slip mask is normal to, if direction i comes from it at a slant, with fluid along it.
  static int normal_axes(int i, const Cell& cell, const Arguments& arguments) {
    if (arguments.surface_at(upstream<S>(cell, i)) != Surface::slip) return 0;
    int axes = 0;
    Cell along = upstream<S>(cell, i);
    for (int axis = 0; axis < 3; ++axis) {
      Cell beside = cell;
      beside[axis] -= S::c(i, axis);
      if (arguments.surface_at(beside) != Surface::slip) continue;
      axes |= 1 << axis;
      along[axis] = cell[axis];
    }
    return axes != S::axes(i) && arguments.surface_at(along) == Surface::fluid ? axes : 0;
  }

  // By bisection on the masks' own formulas. What a file or a random draw says changes only where the link is cut.
  static int way_to_wall(const Cell& cell, const Cell& solid, const Arguments& arguments, const Numbers& numbers) {
    constexpr int count = Shapes::volume_count;
    const Cell& size = arguments.extent.size;
    const Cell link{solid[0] - cell[0], solid[1] - cell[1], solid[2] - cell[2]};
    Array<SiteWithValues<count>, 2> ends{{{numbered_centre_of(arguments.extent.original(cell), size), {}},
                                          {numbered_centre_of(arguments.extent.original(solid), size), {}}}};
    Array<double, larger(count, 1)> changes{};
    for (int k = 0; k < count; ++k) {
      const Volume& volume = arguments.volumes[k];
      for (SiteWithValues<count>& end : ends.items) end.value[k] = volume.nearest(end);
      changes[k] = volume.way_to_cut(static_cast<Int64>(ends[0].id), link);
      if (changes[k] >= 0) continue;
      // A thin part's cell may lie before its surface, and a periodic link is known from its other end.
      const double back = volume.way_to_cut(static_cast<Int64>(ends[1].id), {-link[0], -link[1], -link[2]});
      changes[k] = volume.cuts == nullptr ? 0.5 : back >= 0 ? 1 - back : 1;
    }

    int way = 0;
#pragma unroll 1
    for (int stride = Links::whole_link; stride > 0; stride /= 2) {
      // A quarter of the finest stride keeps the trial off a surface that lies at a round share of the link.
      const double share = (way + stride - 0.25) / (2 * Links::whole_link);
      SiteWithValues<count> site = ends[share < 0.5 ? 0 : 1];
      for (int a = 0; a < 3; ++a) site.position[a] += (share < 0.5 ? share : share - 1) * link[a];
      for (int k = 0; k < count; ++k) site.value[k] = ends[share < changes[k] ? 0 : 1].value[k];
      if (!arguments.is_solid(static_cast<UInt8>(Shapes::template mask<double>(site, numbers.items)[0]))) way += stride;
    }
    return (way + 1) / 2;
  }
};

// Gives each periodic ghost the word of the cell that it is an image of.
struct CopyImages {
  using Arguments = GeometryArguments;
  using Numbers = double;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& /*numbers*/) {
    for_each_element(block, arguments.cells, [&](const Cell& here, int /*component*/) {
      int& own = FieldAccessor<int>(arguments.words, here).get();
      const int& original = FieldAccessor<const int>(arguments.words, arguments.extent.stand_in(here)).get();
      if (&own != &original) own = original;
    });
  }
};

struct ListArguments {
  GeometryArguments geometry;
  Wanted wanted;
  int mask;
  Int64* rows;  // how many each has; or, when there is a list, where each starts in it
  Cell* list;
};

// Counts or lists some of the cells, in the order of their numbers.
template <class S>
struct ListCells {
  using Arguments = ListArguments;
  using Numbers = double;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& /*numbers*/) {
    const FieldRange& range = arguments.geometry.cells;
    block.for_each_run(range.count() / range.extent[0], [&](Int64 first, Int64 end) {
      for (Int64 row = first; row < end; ++row) {
        Int64 next = arguments.list != nullptr ? arguments.rows[row] : 0;
        Cell cell = shifted(numbered_cell(row * range.extent[0], range.extent), range.first);
        for (int column = 0; column < range.extent[0]; ++column, ++cell[0]) {
          if (!is_wanted(arguments, cell)) continue;
          if (arguments.list != nullptr) arguments.list[next] = cell;
          ++next;
        }
        arguments.rows[row] = next;
      }
    });
  }

  static bool is_wanted(const Arguments& arguments, const Cell& cell) {
    const int own = FieldAccessor<const int>(arguments.geometry.words, cell).get();
    const bool is_fluid = (own & word::dynamics_mask) < arguments.geometry.fluids;
    if (arguments.wanted == Wanted::linked) return (own & word::linked) != 0;
    if (arguments.wanted == Wanted::sending) return is_fluid || (own & word::pushes_fluid) != 0;
    for (int i = 1; i < S::size && is_fluid && (own & word::any_blocked) != 0; ++i) {
      if (FieldAccessor<const UInt8>(arguments.geometry.masks, upstream<S>(cell, i)).get() == arguments.mask)
        return true;
    }
    return false;
  }
};

}  // namespace sim::lattice
