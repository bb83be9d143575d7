#pragma once

#include "lattice/kernels/sweep.hpp"

namespace sim::lattice {

constexpr int patch_columns = 32;
constexpr int most_patch_steps = 12;

struct PatchArguments {
  SweepArguments sweep;  // its tiles are the patches without their rims
  int steps;
  int rim;
};

// For a flat box that is too small to keep a GPU busy, where the time would go into launches and waits for memory.
// A block holds a patch of cells in its threads' registers for many steps, and loses a cell of its rim at each.
template <class Model, int Rows>
class Patch {
  using Real = typename Model::Real;
  using Cells = Dynamics<Model, Real>;
  using C = Channels<Model>;
  using Sent = StridedPopulations<Real, patch_columns * Rows>;

 public:
  using Arguments = PatchArguments;
  using Numbers = SweepNumbers<Model, most_patch_steps - 1>;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    const SweepArguments& sweep = arguments.sweep;
    const Extent& extent = sweep.extent;
    const Tile tile = sweep.tiling[block.index];
    const int across = block.thread % patch_columns - arguments.rim;
    const int down = block.thread / patch_columns - arguments.rim;
    const Cell cell = extent.original(Cell{tile.first[0] + across, tile.first[2] + down, 0});
    // How far the cell lies from those that this block owns, and from the box.
    const int remoteness = larger(outside(across, tile.size[0]), outside(down, tile.size[2]));
    const int past_faces = larger(outside(cell[0], extent.size[0]), outside(cell[1], extent.size[1]));

    typename Cells::State state{};
    int word = 0;
    if (past_faces <= 1) {
      copy_from_field(state, FieldAccessor<const Real>(sweep.source, extent.wrapped(cell)));
      word = FieldAccessor<const int>(sweep.words, cell).get();
    }
    const Sent sent{static_cast<Real*>(block.scratch) + block.thread};
    int sound_steps = 0;
#pragma unroll 1
    for (int step = 0; step < arguments.steps; ++step) {
      const int reach = arguments.steps - step;
      if (past_faces <= 1 && remoteness <= reach) {
        if (sound_steps == step && !Cells::has_diverged(state, word)) ++sound_steps;
        Cells::depart(state, word, centre_of<Real>(cell), numbers[step].items, sweep.links, sent);
      }
      block.barrier();
      if (past_faces == 0 && remoteness < reach)
        state = Cells::arrive(stream(sent, extent.faces_beside(cell)), word, sweep.links, sent);
      block.barrier();
    }
    if (remoteness > 0) return;
    copy_to_field(state, FieldAccessor<Real>(sweep.destination, cell));
    if (sound_steps < arguments.steps)
      sweep.tally->report_fault(block, sweep.step + sound_steps, cell_number(cell, extent.size));
  }

 private:
  // CUDA 13.0's assembler drops the sign in nested maxima of a negated integer, so this has none.
  static int outside(int index, int size) { return larger(index + 1 - size, 0) - smaller(index, 0); }

  static Populations<C, Real> stream(const Sent& sent, int faces) {
    Populations<C, Real> f;
    unroll<C::size>([&]<int I>() {
      f[I] = take<I, 0>(sent);
      C::template if_mirrored<I>(faces, [&]<int Axes>() { f[I] = take<I, Axes>(sent); });
    });
    return f;
  }

  template <int I, int MirroredAxes>
  static Real take(const Sent& sent) {
    constexpr int channel = MirroredAxes == 0 ? I : C::mirrored(I, MirroredAxes);
    constexpr int shift =
        unmirrored_shift<C>(I, MirroredAxes, 0) + unmirrored_shift<C>(I, MirroredAxes, 1) * patch_columns;
    return sent.get(channel, -shift);
  }
};

}  // namespace sim::lattice
