#pragma once

#include "lattice/geometry.hpp"
#include "lattice/kernels/sparse.hpp"
#include "parallel/exchange.hpp"

namespace sim::lattice {

// Carries what the sparse layout's items send across the cuts between ranks.
class SparseHalo {
 public:
  // The program has LookUpItems as "look_up", and CopyItems as "pack" and "unpack". `items` has its index.
  SparseHalo(Device& device, const Program& program, const Model& model, const Geometry& geometry,
             const SparseArguments& items);

  // Narrows a step to the items that other ranks need.
  [[nodiscard]] SparseArguments only_sent(SparseArguments step) const;
  void send(const SparseArguments& step);
  void receive(const SparseArguments& step);

 private:
  struct Items {
    Buffer numbers;
    Int64 count = 0;
  };

  void copy(const Kernel& kernel, const SparseArguments& step, const Items& items, void* parcel) const;

  Device* device_;
  parallel::Exchange exchange_;
  Kernel pack_;
  Kernel unpack_;
  Items sent_;
  Items received_;
};

}  // namespace sim::lattice
