#pragma once

#include "ensemble/kernels/mapping.hpp"
#include "ensemble/kernels/stint.hpp"

// The GPU's teams. A crew is the threads that take the same branches: a warp, or a block for the pair mapping.
namespace sim::ensemble {

#ifdef __CUDACC_RTC__
// A vote is several times cheaper where the compiler knows that all warps are whole.
template <bool IsBlock, bool HasWholeWarps>
struct CudaCrew {
  static void synchronise() { IsBlock ? __syncthreads() : __syncwarp(lanes()); }
  static bool any(bool vote) { return IsBlock ? __syncthreads_or(vote) : __any_sync(lanes(), vote); }

 private:
  static unsigned lanes() {
    const unsigned size = blockDim.x - threadIdx.x / warp_size * warp_size;
    return HasWholeWarps || size >= warp_size ? ~0U : (1U << size) - 1;
  }
};
#endif

// One thread's place. Those with no system of their own repeat another's work, and store nothing.
template <class Crew>
struct Seat : RowAccess {
  bool has_system;
  bool leads;

  [[nodiscard]] bool is_real() const { return has_system; }
  static bool any(bool vote) { return Crew::any(vote); }
  static void synchronise() { Crew::synchronise(); }

  template <class Body>
  void each_system(bool wanted, Body body) const {
    synchronise();
    if (wanted && leads) body(system);
    synchronise();
  }
};

template <class Crew, int Members>
struct SystemTeam : Solo<double, Members, Members <= 12>, Seat<Crew> {
  static bool anywhere(bool holds) { return holds; }
};

// A thread for each member, with the others' values in shared memory. In the pair mapping, each thread also works out
// the term of one pair, which both members then add.
template <class Crew, class Model, Mapping Kind>
class SharingTeam : public Seat<Crew> {
 public:
  using Real = double;
  static constexpr int members = Model::members;
  static constexpr int owned = 1;
  static constexpr bool keeps_in_registers = true;
  template <class Value>
  using Own = Array<Value, 1>;

  // A thread whose rank is past the team's size only looks on.
  SharingTeam(const Seat<Crew>& seat, int rank, double* scratch)
      : Seat<Crew>(seat), rank_(rank), member_(rank % members), scratch_(scratch) {
    if constexpr (Kind == Mapping::pair) {
      while (pair_place(0, later_ + 1) <= rank) ++later_;
    }
  }

  [[nodiscard]] int member(int /*k*/) const { return member_; }

  template <class Body>
  static void each(Body body) {
    body(0);
  }

  template <class Body>
  static void each_member(Body body) {
    repeat<members, is_unrolled>(body);
  }

  template <class Value>
  [[nodiscard]] const Array<Value, members>& share(const Own<Value>& own) const {
    static_assert(sizeof(Value) <= shape.slot_size * sizeof(double));
    auto& slots = *reinterpret_cast<Array<Value, members>*>(scratch_);
    this->synchronise();
    if (rank_ < members) slots[member_] = own[0];
    this->synchronise();
    return slots;
  }

  [[nodiscard]] double greatest(double value) const {
    const Own<double> own{value};
    const auto& all = share(own);
    each_member([&](int i) { value = maximum(all[i], value); });
    return value;
  }

  [[nodiscard]] bool anywhere(bool holds) const { return greatest(holds ? 1 : 0) > 0; }

  template <int First, class Value, class Visit>
  void visit_pairs(const Own<Value>& own, Visit visit) const {
    constexpr int count = members - First;
    const auto& all = share(own);
    // Half way round a ring from each member reaches every pair.
    if (member_ < First) return;
    repeat<count / 2, is_unrolled>([&](int i) {
      const int other = member_ + i + 1;
      visit(own[0], all[other < members ? other : other - count]);
    });
  }

  template <class Law>
  void interact(const Own<typename Law::Source>& own, Own<typename Law::Sum>& sums) const {
    using Term = typename Law::Term;
    static_assert(sizeof(Term) <= shape.term_size() * sizeof(double));
    const auto& all = share(own);
    Term* terms = reinterpret_cast<Term*>(scratch_ + members * shape.slot_size);
    if constexpr (Kind == Mapping::pair) {
      if (rank_ < shape.pairs()) terms[rank_] = Law::term(all[rank_ - pair_place(0, later_)], all[later_]);
      this->synchronise();
      if (rank_ >= members) return;
    }
    repeat<members - 1, is_unrolled>([&](int i) {
      const int other = i < member_ ? i : i + 1;
      if constexpr (Kind == Mapping::pair) {
        Law::add(sums[0], terms[pair_place(smaller(member_, other), larger(member_, other))],
                 other > member_ ? all[other].mass : -all[other].mass);
      } else {
        Law::add(sums[0], Law::term(own[0], all[other]), all[other].mass);
      }
    });
  }

 private:
  static constexpr TeamShape shape{Kind, members, Model::has_megno};
  static constexpr bool is_unrolled = members <= 16;

  static int pair_place(int earlier, int later) { return later * (later - 1) / 2 + earlier; }

  int rank_;
  int member_;
  int later_ = 1;  // of this thread's pair
  double* scratch_;
};

template <class Model, Mapping Kind, class Crew>
struct GpuAdvance {
  using Arguments = AdvanceArguments;
  using Numbers = Array<double, Model::number_count>;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    constexpr TeamShape shape{Kind, Model::members, Model::has_megno};
    const int crew_start = Kind == Mapping::pair ? 0 : block.thread / warp_size * warp_size;
    const int crew_size = Kind == Mapping::pair ? block.threads : smaller(block.threads - crew_start, +warp_size);
    const int place = block.thread - crew_start;
    if (crew_size < shape.threads()) return;
    const bool is_spare = place / shape.threads() >= crew_size / shape.threads();
    const int first_team = shape.teams_in(crew_start);
    const int team = first_team + (is_spare ? 0 : place / shape.threads());
    const int rank = is_spare ? place : place % shape.threads();

    const int teams = shape.teams_in(block.threads);
    for (Int64 first = block.index * teams; first + first_team < arguments.count; first += block.count * teams) {
      const bool has_system = first + team < arguments.count && rank < Model::members;
      const Seat<Crew> seat{{arguments.list[smaller(first + team, arguments.count - 1)]},
                            has_system,
                            Kind == Mapping::system || rank == 0};
      if constexpr (Kind == Mapping::system) {
        advance<Model, Block>(SystemTeam<Crew, Model::members>{{}, seat}, arguments, numbers.items);
      } else {
        double* scratch = static_cast<double*>(block.scratch) + team * shape.scratch_size();
        advance<Model, Block>(SharingTeam<Crew, Model, Kind>(seat, rank, scratch), arguments, numbers.items);
      }
    }
  }
};

}  // namespace sim::ensemble
