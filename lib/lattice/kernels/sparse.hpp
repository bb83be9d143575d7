#pragma once

#include "lattice/kernels/cell_by_cell.hpp"

// Steps for a box that is mostly solid. They work on a list of the cells that send anything, and keep only what those
// sent. Item 0 stands for every solid at rest. The state is read by the first step of a run and written by the last.
namespace sim::lattice {

struct SparseArguments {
  SweepArguments sweep;
  const Cell* cells;  // of item i at i - 1
  Int64 items;
  Int64 stride;  // between channels, and between directions
  int* words;
  int* sources;     // the item that each direction but the first arrives from
  FieldView index;  // each cell's item, while the sources are being found
  const void* sent;
  void* sending;
  FieldRange own;
  // If given, the only items to step.
  const int* chosen;
  Int64 chosen_count;
};

// The items that pass between ranks.
struct ParcelArguments {
  SparseArguments all;
  const Cell* cells;
  int* items;
  Int64 count;
  void* parcel;
};

struct LookUpItems {
  using Arguments = ParcelArguments;
  using Numbers = double;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& /*numbers*/) {
    block.for_each_run(arguments.count, [&](Int64 first, Int64 end) {
      for (Int64 i = first; i < end; ++i)
        arguments.items[i] = FieldAccessor<const int>(arguments.all.index, arguments.cells[i]).get();
    });
  }
};

// Copies what some items are sending into a parcel, or out of one.
template <class Model, bool Packs>
struct CopyItems {
  using Real = typename Model::Real;
  using Arguments = ParcelArguments;
  using Numbers = double;
  static constexpr int channels = Channels<Model>::size;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& /*numbers*/) {
    block.for_each_run(arguments.count * channels, [&](Int64 first, Int64 end) {
      for (Int64 i = first; i < end; ++i) {
        Real& packed = static_cast<Real*>(arguments.parcel)[i];
        Real& sending = static_cast<Real*>(
            arguments.all.sending)[i % channels * arguments.all.stride + arguments.items[i / channels]];
        (Packs ? packed : sending) = Packs ? sending : packed;
      }
    });
  }
};

struct NumberItems {
  using Arguments = SparseArguments;
  using Numbers = double;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& /*numbers*/) {
    block.for_each_run(arguments.items - 1, [&](Int64 first, Int64 end) {
      for (Int64 i = first; i < end; ++i)
        FieldAccessor<int>(arguments.index, arguments.cells[i]).get() = static_cast<int>(i + 1);
    });
  }
};

template <class Model>
struct FindSources {
  using S = typename Model::Stencil;
  using Arguments = SparseArguments;
  using Numbers = double;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& /*numbers*/) {
    block.for_each_run(arguments.items, [&](Int64 first, Int64 end) {
      for (Int64 item = first; item < end; ++item) {
        const Cell cell = item == 0 ? Cell{} : arguments.cells[item - 1];
        arguments.words[item] = item == 0 ? Model::fluids + word::resting_solid
                                          : FieldAccessor<const int>(arguments.sweep.words, cell).get();
        if (is_solid<Model>(arguments.words[item])) continue;
        // What the halo's fluid sends comes from the rank that owns it.
        if (!contains(arguments.own, cell)) {
          arguments.words[item] = Model::fluids + word::resting_solid;
          continue;
        }
        for (int i = 1; i < S::size; ++i) {
          const Cell from =
              arguments.sweep.extent.stand_in(arguments.sweep.extent.inside(Model::mirror_faces, upstream<S>(cell, i)));
          arguments.sources[(i - 1) * arguments.stride + item] = FieldAccessor<const int>(arguments.index, from).get();
        }
      }
    });
  }
};

// Ends one step, unless it is the `First`, and begins the next, unless it is the `Last`. What only several ranks need
// would cost one process a third of the threads that a GPU can hold, so it is left out unless the box `IsSplit`.
template <class Model, bool First, bool Last, bool IsSplit>
struct SparseStep {
  using Real = typename Model::Real;
  using Cells = Dynamics<Model, Real>;
  using S = typename Model::Stencil;
  using C = Channels<Model>;
  using Arguments = SparseArguments;
  using Numbers = SweepNumbers<Model, 0>;

  template <class Pointer>
  struct Column {
    Pointer first;
    Int64 stride;

    [[nodiscard]] Real get(int channel) const { return first[channel * stride]; }
    void set(int channel, Real value) const { first[channel * stride] = value; }
  };

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    const SweepArguments& sweep = arguments.sweep;
    const bool takes_all = !IsSplit || arguments.chosen == nullptr;
    block.for_each_run(takes_all ? arguments.items : arguments.chosen_count, [&](Int64 first, Int64 end) {
      for (Int64 i = first; i < end; ++i) {
        const Int64 item = takes_all ? i : arguments.chosen[i];
        const int cell = arguments.words[item];
        const Cell* const place = arguments.cells + larger<Int64>(item - 1, 0);
        typename Cells::State state{};
        if (!Cells::is_solid(cell)) {
          if constexpr (First) copy_from_field(state, FieldAccessor<const Real>(sweep.source, *place));
          if constexpr (!First) state = arrive(arguments, item, cell);
          if constexpr (Last) copy_to_field(state, FieldAccessor<Real>(sweep.source, *place));
        }
        if constexpr (!Last) {
          if (Cells::has_diverged(state, cell))
            sweep.tally->report_fault(block, sweep.step, cell_number(*place, sweep.extent.size));
          Cells::depart(state, cell, centre_of<Real>(IsSplit ? sweep.extent.original(*place) : *place),
                        numbers[0].items, sweep.links,
                        Column<Real*>{static_cast<Real*>(arguments.sending) + item, arguments.stride});
        }
      }
    });
  }

  static typename Cells::State arrive(const Arguments& arguments, Int64 item, int cell) {
    const auto* const sent = static_cast<const Real*>(arguments.sent);
    const bool is_linked = Cells::has_links && (cell & word::linked) != 0;
    const int faces = Model::mirror_faces == 0 ? 0 : arguments.sweep.extent.faces_beside(arguments.cells[item - 1]);
    Populations<C, Real> f;
    unroll<C::size>([&]<int I>() {
      constexpr int direction = C::direction(I);
      const Int64 source = direction == 0 ? item : arguments.sources[(direction - 1) * arguments.stride + item];
      // Plain bounce-back is only a matter of where to read, which saves reading twice.
      constexpr bool may_bounce = Model::scalars == 0 && direction != 0;
      constexpr int opposite = S::opposite(direction);
      const bool bounces = may_bounce && source == 0 && !is_linked;
      int channel = I;
      C::template if_mirrored<I>(faces, [&]<int Axes>() {
        constexpr int mirrored = C::mirrored(I, Axes);
        channel = mirrored;
      });
      f[I] = sent[bounces ? opposite * arguments.stride + item : channel * arguments.stride + source];
      if constexpr (may_bounce) cell &= bounces ? ~word::blocked(direction) : ~0;
    });
    return Cells::arrive(f, cell, arguments.sweep.links, Column<const Real*>{sent + item, arguments.stride});
  }
};

}  // namespace sim::lattice
