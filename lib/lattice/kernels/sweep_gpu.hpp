#pragma once

#include "lattice/kernels/tile_thread.hpp"

namespace sim::lattice {

// A thread for each cell of a tile's plane, rim included. Populations cross the plane through shared memory, and wait
// in registers for the plane that they are bound for.
//
// The steps form a pipeline, each two planes behind the one before it, so a plane of all of them needs one barrier.
// Shared memory holds the newer and the older plane of each step, and then the warps' runs.
template <class Model, GpuTile Shape, class Offset>
class GpuSweep {
  using Real = typename Model::Real;
  using Cells = Dynamics<Model, Real>;
  using S = Channels<Model>;
  using State = typename Cells::State;
  using Thread = TileThread<Model, Shape, Offset>;
  using Sent = StridedPopulations<Real, Thread::area>;
  static constexpr int plane_numbers = S::size * Thread::area;
  static constexpr int Steps = Shape.steps;
  static constexpr int plane_axis = Shape.plane_axis;
  static constexpr int row_axis = 3 - plane_axis;
  static constexpr int bottom_face = 1 << 2 * plane_axis;
  static constexpr int top_face = 2 * bottom_face;

 public:
  using Arguments = SweepArguments;
  using Numbers = SweepNumbers<Model, Steps>;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    for (Int64 tile = block.index; tile < arguments.tiling.count(); tile += block.count) {
      if (!is_live<Model>(arguments, tile)) continue;
      GpuSweep(arguments, numbers, arguments.tiling[tile], block.thread, static_cast<Real*>(block.scratch))
          .march(block);
    }
  }

 private:
  // The populations of one step that have crossed the plane but whose cell is not yet complete.
  struct InFlight {
    Populations<S, Real> next{};
    Populations<S, Real> after_next{};

    // Takes in the plane that was just sent, and returns all that streams into the plane below it.
    Populations<S, Real> stream(const Sent& newer, const Sent& older) {
      Populations<S, Real> f;
      unroll<S::size>([&]<int I>() {
        constexpr int shift = S::c(I, 0) + S::c(I, row_axis) * Thread::pitch;
        constexpr int rise = S::c(I, plane_axis);
        // Only this thread writes its own slots, so it alone can still read the older plane there.
        if constexpr (rise < 0) {
          f[I] = newer.get(I, -shift);
        } else if constexpr (shift == 0 && rise == 0) {
          f[I] = older.get(I);
        } else {
          f[I] = next[I];
          next[I] = shift == 0 ? older.get(I) : rise == 0 ? newer.get(I, -shift) : after_next[I];
          if constexpr (shift != 0 && rise > 0) after_next[I] = newer.get(I, -shift);
        }
      });
      return f;
    }

    // Redoes what stream() took from beyond the mirrors among `faces`, which the plane that was just sent lies beside.
    void mirror(Populations<S, Real>& f, const Sent& newer, int faces) {
      unroll<S::size>([&]<int I>() {
        constexpr int rise = S::c(I, plane_axis);
        Real& taken = rise < 0 ? f[I] : rise == 0 ? next[I] : after_next[I];
        S::template if_mirrored<I>(faces & ~bottom_face, [&]<int Axes>() { taken = read_mirrored<I, Axes>(newer); });
        if constexpr (rise > 0) {
          if ((faces & bottom_face) != 0)
            S::template if_mirrored<I>(faces, [&]<int Axes>() { next[I] = read_mirrored<I, Axes>(newer); });
        }
      });
    }

    template <int I, int Axes>
    static Real read_mirrored(const Sent& newer) {
      constexpr int mirrored = S::mirrored(I, Axes);
      constexpr int shift = unmirrored_shift<S>(I, Axes, 0) + unmirrored_shift<S>(I, Axes, row_axis) * Thread::pitch;
      return newer.get(mirrored, -shift);
    }
  };

  GpuSweep(const Arguments& arguments, const Numbers& numbers, const Tile& tile, int thread, Real* shared)
      : arguments_(arguments),
        numbers_(numbers),
        thread_(arguments, tile, thread, shared + 2 * Steps * plane_numbers),
        newer_(shared + thread_.place()),
        older_(newer_ + Steps * plane_numbers) {}

  template <class Block>
  void march(const Block& block) {
    thread_.load(-Steps);
    for (int front = -Steps; front < thread_.depth() + 2 * Steps; ++front) {
      unroll<2 * Steps>([&]<int K>() { word_behind_[2 * Steps - K] = word_behind_[2 * Steps - K - 1]; });
      // The last step goes first, since each reads its own slots of the older plane before the next overwrites them.
      finish(block, front - 2 * Steps);
      unroll<Steps, 1>([&]<int FromLast>() { carry_on<Steps - FromLast>(front - 2 * (Steps - FromLast)); });
      word_behind_[0] = thread_.loaded_word();
      if (front < thread_.depth() + Steps) {
        const State& state = thread_.loaded_state(block);
        if (thread_.inset() >= 0) send<0>(state, front);
      }
      // Under a condition, the compiler would wait for this load at once, to merge it with the old values.
      thread_.load(smaller(front + 1, thread_.depth() + Steps - 1));
      Real* const filled = older_;
      older_ = newer_;
      newer_ = filled;
      block.barrier();
    }

    if (thread_.inset() < Steps) return;
    if (Steps == 1 && arguments_.measures) statistics_.report(block, *arguments_.tally);
    if (first_fault_ == no_fault) return;
    arguments_.tally->report_fault(block, arguments_.step + first_fault_ / deepest_tile,
                                   cell_number(thread_.cell(first_fault_ % deepest_tile), arguments_.extent.size));
  }

  // The state that a plane has at time `Step`. It is right from the third plane that this is called for.
  template <int Step>
  State complete(int plane) {
    const Sent own{older_ + (Step - 1) * plane_numbers};
    const Sent above{newer_ + (Step - 1) * plane_numbers};
    Populations<S, Real> f = in_flight_[Step - 1].stream(above, own);
    if constexpr (Model::mirror_faces != 0) {
      const int faces = arguments_.extent.faces_beside(thread_.cell(plane + 1)) & Model::mirror_faces & ~top_face;
      if (faces != 0) in_flight_[Step - 1].mirror(f, above, faces);
    }
    return Cells::arrive(f, word_behind_[2 * Step], arguments_.links, own);
  }

  template <int Step>
  void carry_on(int plane) {
    constexpr int rim = Steps - Step;
    if (thread_.inset() < Step || plane < -rim - 2 || plane >= thread_.depth() + rim) return;
    const State state = complete<Step>(plane);
    if (plane >= -rim) send<Step>(state, plane);
  }

  template <class Block>
  void finish(const Block& block, int plane) {
    if (!thread_.takes_part_in_store() || plane < -2) return;
    State state{};
    if (thread_.inset() >= Steps) state = complete<Steps>(plane);
    if (plane < 0) return;
    thread_.store(block, plane, state);
    if (Steps == 1 && arguments_.measures && thread_.inset() >= Steps) {
      watch<Steps>(state, plane);
      statistics_.add(state, word_behind_[2 * Steps], site(plane), numbers_[Steps].items, true);
    }
  }

  template <int Step>
  void send(const State& state, int plane) {
    watch<Step>(state, plane);
    Cells::depart(state, word_behind_[2 * Step], site(plane), numbers_[Step].items, arguments_.links,
                  Sent{older_ + Step * plane_numbers});
    mirror_top<Step>(plane);
    if (Shape.spans_rows && thread_.outward() != 0) send_from_ghost_row<Step>(plane, thread_.outward());
  }

  // The first and last rows send for the ghosts too: for the solid beside them, or for their own periodic image.
  template <int Step>
  void send_from_ghost_row(int plane, int outward) const {
    const Sent own{older_ + Step * plane_numbers};
    if (arguments_.extent.periodic[row_axis] != 0) {
      const Sent image{own.first - outward * Shape.rows * Thread::pitch};
      unroll<S::size>([&]<int I>() {
        if constexpr (S::c(I, row_axis) != 0) image.set(I, own.get(I));
      });
      return;
    }
    Site<Real> beside = site(plane);
    beside.position[row_axis] += static_cast<Real>(outward);
    Cells::depart_from_solids(thread_.word(plane, outward), beside, numbers_[Step].items,
                              Sent{own.first + outward * Thread::pitch});
    mirror_top<Step>(plane, outward * Thread::pitch);
  }

  // Makes the ghost above the box send back what the cell below it sent up.
  template <int Step>
  void mirror_top(int plane, int shift = 0) const {
    if ((Model::mirror_faces & top_face) == 0 || thread_.cell(plane)[plane_axis] != arguments_.extent.size[plane_axis])
      return;
    const Sent below{newer_ + Step * plane_numbers + shift};
    const Sent ghost{older_ + Step * plane_numbers + shift};
    unroll<S::size>([&]<int I>() {
      constexpr int mirrored = S::mirrored(I, 1 << plane_axis);
      if constexpr (S::c(I, plane_axis) < 0) ghost.set(I, below.get(mirrored));
    });
  }

  template <int Step>
  void watch(const State& state, int plane) {
    if (Cells::has_diverged(state, word_behind_[2 * Step]) && plane >= 0 && plane < thread_.depth()) {
      first_fault_ = smaller(first_fault_, Step * deepest_tile + plane);
    }
  }

  [[nodiscard]] Site<Real> site(int plane) const {
    return centre_of<Real>(arguments_.extent.original(thread_.cell(plane)));
  }

  static constexpr int no_fault = (Steps + 1) * deepest_tile;

  const Arguments& arguments_;
  const Numbers& numbers_;
  Thread thread_;
  Real* newer_;
  Real* older_;
  Array<int, 2 * Steps + 1> word_behind_{};  // by how many planes it is behind the front
  Array<InFlight, Steps> in_flight_;
  int first_fault_ = no_fault;
  Statistics<Model, Real> statistics_;
};

}  // namespace sim::lattice
