#pragma once

#include "core/kernels/array.hpp"

namespace sim::ensemble {

// What each thread of a GPU takes.
enum class Mapping { system, body, pair };

constexpr int warp_size = 32;

// The size of one system's team, and of its part of a block's shared memory.
struct TeamShape {
  Mapping mapping;
  int members;
  bool has_megno;

  [[nodiscard]] constexpr int pairs() const { return members * (members - 1) / 2; }
  [[nodiscard]] constexpr int threads() const {
    return mapping == Mapping::system ? 1 : mapping == Mapping::body ? members : larger(members, pairs());
  }

  // In doubles. Odd sizes keep neighbouring teams in different banks.
  static constexpr int slot_size = 13;
  [[nodiscard]] constexpr int term_size() const { return has_megno ? 14 : 7; }
  [[nodiscard]] constexpr int scratch_size() const {
    if (mapping == Mapping::system) return 0;
    return (members * slot_size + (mapping == Mapping::pair ? pairs() * term_size() : 0)) | 1;
  }

  // A team of bodies lies within one warp.
  [[nodiscard]] constexpr int teams_in(int block_threads) const {
    if (mapping != Mapping::body) return block_threads / threads();
    return block_threads / warp_size * (warp_size / members) + block_threads % warp_size / members;
  }

  [[nodiscard]] constexpr int threads_for(int teams) const {
    if (mapping != Mapping::body) return teams * threads();
    const int in_warp = warp_size / members;
    return teams / in_warp * warp_size + teams % in_warp * members;
  }
};

}  // namespace sim::ensemble
