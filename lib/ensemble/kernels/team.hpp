#pragma once

#include "ensemble/kernels/record.hpp"

// A team is the threads that step one system. Its members are the bodies that the integrator moves, and each thread
// owns some of them. All teams add terms in the same order, so the mapping changes no bit.
namespace sim::ensemble {

// One thread that owns all the members.
template <class Number, int Members, bool Unrolled>
struct Solo {
  using Real = Number;
  static constexpr int members = Members;
  static constexpr int owned = Members;
  static constexpr bool keeps_in_registers = Unrolled;
  template <class Value>
  using Own = Array<Value, owned>;

  // The member that is this thread's k-th.
  static int member(int k) { return k; }

  template <class Body>
  static void each(Body body) {
    repeat<Members, Unrolled>(body);
  }

  template <class Body>
  static void each_member(Body body) {
    repeat<Members, Unrolled>(body);
  }

  // Every member's value, by index. It lasts until the team next shares something.
  template <class Value>
  static const Own<Value>& share(const Own<Value>& own) {
    return own;  // NOLINT(bugprone-return-const-ref-from-parameter): a copy would cost registers
  }

  // Across the team's threads.
  static Real greatest(Real value) { return value; }

  // Calls visit(a, b) on this thread's part of the pairs of members from `First` on. A pair may be in two parts.
  template <int First, class Value, class Visit>
  static void visit_pairs(const Own<Value>& own, Visit visit) {
    // Unrolled, many pairs would push the integrator's state out of its registers.
    if constexpr (Unrolled && Members - First <= 4) {
      each_pair([&](int i, int j) {
        if (i >= First) visit(own[i], own[j]);
      });
    } else {
      repeat<Members - First, false>([&](int i) {
        const Value first = own[First + i];
#pragma unroll 1
        for (int j = First + i + 1; j < Members; ++j) visit(first, own[j]);
      });
    }
  }

  // Adds to each member's sum what `Law` says that the others do to it.
  template <class Law>
  static void interact(const Own<typename Law::Source>& sources, Own<typename Law::Sum>& sums) {
    each_pair([&](int i, int j) {
      const typename Law::Term term = Law::term(sources[i], sources[j]);
      Law::add(sums[i], term, sources[j].mass);
      Law::add(sums[j], term, -sources[i].mass);
    });
  }

 private:
  template <class Body>
  static void each_pair(Body body) {
    if constexpr (Unrolled) {
      each([&](int i) {
        each([&](int j) {
          if (j > i) body(i, j);
        });
      });
    } else {
      each([&](int i) {
        for (int j = i + 1; j < Members; ++j) body(i, j);
      });
    }
  }
};

// Reads and writes the rows of one system.
struct RowAccess {
  Int64 system;

  [[nodiscard]] double read(const Sheet& sheet, int which) const { return sheet.row(system)[which * Sheet::tile]; }
  void write(const Sheet& sheet, int which, double value, bool wanted) const {
    if (wanted) sheet.row(system)[which * Sheet::tile] = value;
  }
};

// For work that one thread does now and then, in little code.
template <int Members>
struct LoneThread : Solo<double, Members, false>, RowAccess {
  static constexpr bool leads = true;
};

// The array of make(k) for each member that this thread owns.
template <class Team, class Make>
inline auto map_own(const Team& team, Make make) {
  Array<decltype(make(0)), Team::owned> all;
  team.each([&](int k) { all[k] = make(k); });
  return all;
}

// The sum over all members of weight(k)*value(k).
template <class Team, class Weight, class Value>
inline auto weighted_sum(const Team& team, Weight weight, Value value) {
  struct Part {
    decltype(weight(0)) factor;
    decltype(value(0)) term;
  };
  const auto own = map_own(team, [&](int k) { return Part{weight(k), value(k)}; });
  const auto& parts = team.share(own);
  decltype(value(0)) sum{};
  team.each_member([&](int i) { sum = add_scaled(sum, parts[i].factor, parts[i].term); });
  return sum;
}

}  // namespace sim::ensemble
