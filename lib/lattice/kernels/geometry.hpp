#pragma once

#include "lattice/kernels/stencil.hpp"
#include "lattice/kernels/volume.hpp"

namespace sim::lattice {

struct Links;

// A cell's mask is 0 for plain fluid, then counts the masks in the order written. Ghosts beyond a wall have this one.
constexpr int outside_mask = 255;
constexpr int widest_gap_measured = 128;

// How the fluid meets a mask or a face. Those after `staircase` need Links, if they are masks.
enum class Surface : UInt8 { inlet, staircase, smooth, outlet, slip, fluid };

// Cells to list: those that need Links, the fluid beside a mask, or all that send anything.
enum class Wanted { linked, beside_mask, sending };

struct Census {
  struct OfMask {
    UInt64 cells;
    Array<UInt64, 3> index_sums;
    UInt64 in_steps;  // the fluid cells that meet it along several axes, if it is a slip mask
  };

  Array<OfMask, outside_mask> masks;
  UInt64 wetted_faces;  // between a fluid cell and a solid mask's
  // widest_gap_measured, less the shortest straight run of fluid between solids, or of solid between fluids
  UInt64 narrowness;
  UInt64 thinness;
};

// In the first layer of a rank's cells along each axis: how far the solid or the fluid there runs on.
using Runs = Array<UInt8, 4>;

struct GeometryArguments {
  FieldView masks;
  FieldView words;
  FieldRange cells;
  Extent extent;
  Census* census;
  Array<UInt8, outside_mask + 1> dynamics;  // of each mask
  int fluids;
  int active_faces;  // a bit for each
  int mirror_faces;
  Array<Surface, outside_mask + 1> mask_surfaces;
  Array<Surface, 6> face_surfaces;
  const Volume* volumes;
  Links* links;
  const Cell* listed;
  Int64 listed_count;
  FieldView runs;  // of Runs, if the box is cut

  [[nodiscard]] constexpr bool is_solid(UInt8 mask) const { return dynamics[mask] >= fluids; }
  [[nodiscard]] constexpr bool has_wall(int face) const { return face_surfaces[face] == Surface::staircase; }

  [[nodiscard]] constexpr int faces_with(Surface surface) const {
    int faces = 0;
    for (int face = 0; face < 6; ++face) faces |= face_surfaces[face] == surface ? 1 << face : 0;
    return faces;
  }

  // Masks carry on through the faces that mirror. This is the cell that a ghost there continues.
  [[nodiscard]] constexpr Cell continued(const Cell& cell) const { return extent.inside(mirror_faces, cell); }

  [[nodiscard]] Surface surface_at(const Cell& cell) const {
    return mask_surfaces[FieldAccessor<const UInt8>(masks, cell).get()];
  }
};

template <class Shapes>
struct Paint {
  using Arguments = GeometryArguments;
  using Numbers = Array<double, Shapes::number_count>;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    for_each_element(block, arguments.cells, [&](const Cell& here, int /*component*/) {
      const Cell cell = arguments.extent.original(arguments.continued(here));
      UInt8 mask = outside_mask;
      if (arguments.extent.faces_crossed(cell) == 0) {
        SiteWithValues<Shapes::volume_count> site{numbered_centre_of(cell, arguments.extent.size), {}};
        for (int k = 0; k < Shapes::volume_count; ++k) site.value[k] = arguments.volumes[k].nearest(site);
        mask = static_cast<UInt8>(Shapes::template mask<double>(site, numbers.items)[0]);
      }
      FieldAccessor<UInt8>(arguments.masks, here).get() = mask;
    });
  }
};

// A run of solid that reaches a face of the box counts as endless, and so does one of fluid unless that is a wall.
template <int Axis>
inline int run_length(const GeometryArguments& arguments, Cell cell, bool solid, int longest) {
  const Extent& extent = arguments.extent;
  for (int length = 0; length < longest; ++length) {
    if (extent.faces_crossed(cell) != 0) return !solid && arguments.has_wall(2 * Axis + 1) ? length : longest;
    if (arguments.is_solid(FieldAccessor<const UInt8>(arguments.masks, cell).get()) != solid) return length;
    if (!contains(arguments.cells, cell))
      return smaller(length + FieldAccessor<const Runs>(arguments.runs, cell).get()[Axis], longest);
    ++cell[Axis];
    cell = extent.stand_in(cell);
  }
  return longest;
}

// Each pass, with an exchange of halos, carries the Runs across one more rank.
struct MeasureRuns {
  using Arguments = GeometryArguments;
  using Numbers = double;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& /*numbers*/) {
    for_each_element(block, arguments.cells, [&](const Cell& here, int /*component*/) {
      const bool solid = arguments.is_solid(FieldAccessor<const UInt8>(arguments.masks, here).get());
      unroll<3>([&]<int A>() {
        if (arguments.extent.is_cut[A] == 0 || here[A] != arguments.cells.first[A]) return;
        FieldAccessor<Runs>(arguments.runs, here).get()[A] = run_length<A>(arguments, here, solid, widest_gap_measured);
      });
    });
  }
};

template <int D>
struct TakeCensus {
  using Arguments = GeometryArguments;
  using Numbers = double;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& /*numbers*/) {
    Census& census = *arguments.census;
    int counted_mask = 0;
    Census::OfMask counted{};
    const auto report = [&] {
      block.atomic_add(&census.masks[counted_mask].cells, counted.cells);
      for (int a = 0; a < D && counted_mask != 0; ++a)
        block.atomic_add(&census.masks[counted_mask].index_sums[a], counted.index_sums[a]);
      counted = {};
    };
    UInt64 wetted_faces = 0;
    int narrowest = widest_gap_measured;
    int thinnest = widest_gap_measured;
    for_each_element(block, arguments.cells, [&](const Cell& here, int /*component*/) {
      const FieldAccessor<const UInt8> mask(arguments.masks, here);
      if (mask.get() != counted_mask) report();
      counted_mask = mask.get();
      ++counted.cells;
      const bool solid = arguments.is_solid(mask.get());
      int slip_axes = 0;
      int slip_mask = 0;
      unroll<D>([&]<int A>() {
        counted.index_sums[A] += here[A];
        Cell step{};
        step[A] = 1;
        const UInt8 ahead = mask.neighbour(step);
        step[A] = -1;
        const UInt8 behind = mask.neighbour(step);
        const UInt8 slipping = arguments.mask_surfaces[ahead] == Surface::slip ? ahead : behind;
        if (!solid && arguments.mask_surfaces[slipping] == Surface::slip) {
          slip_mask = slipping;
          ++slip_axes;
        }
        const bool starts_at_face = behind == outside_mask;
        if (arguments.is_solid(behind) == solid || (starts_at_face && !arguments.has_wall(2 * A))) return;
        wetted_faces += starts_at_face ? 0 : 1;
        int& shortest = solid ? thinnest : narrowest;
        shortest = run_length<A>(arguments, here, solid, shortest);
      });
      if (slip_axes > 1) block.atomic_add(&census.masks[slip_mask].in_steps, UInt64{1});
    });
    report();
    if (wetted_faces > 0) block.atomic_add(&census.wetted_faces, wetted_faces);
    block.atomic_max(&census.narrowness, widest_gap_measured - narrowest);
    block.atomic_max(&census.thinness, widest_gap_measured - thinnest);
  }
};

}  // namespace sim::lattice
