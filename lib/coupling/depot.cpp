#include "coupling/depot.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "coupling/kernels/delivery_cpu.hpp"
#include "particles/sorter.hpp"

namespace sim::coupling {

Depot::Depot(Kind kind, const lattice::Grid& grid, const particles::State& beads, Backend backend)
    : kind_(std::move(kind)),
      grid_(grid),
      held_(grid.extent().held_cells()),
      beads_(beads),
      is_on_gpu_(backend == Backend::cuda) {
  // A footprint that lies in two slabs is worked out twice, but a thick slab leaves the cache and idles other cores.
  const Int64 rows = held_.count() / held_.extent[0];
  const Int64 thick = Int64{4} * (kind_.points - 1) * (grid.dimensions() == 3 ? held_.extent[1] : 1);
  constexpr Int64 most_slabs = 512;
  const Int64 wanted = std::min(std::max(thick, rows / most_slabs), rows / (Int64{2} * beads.device.workers()));
  slab_shift_ = std::bit_width(static_cast<UInt64>(std::max<Int64>(wanted, 1) - 1));
}

Int64 Depot::blocks() const {
  const int workers = beads_.device.workers();
  return std::min<Int64>(slabs(), workers == 1 ? 1 : 2 * workers);
}

Int64 Depot::sums_apart() const {
  // A vector may be read past the end, and sums that lie a power of two apart would compete for the same cache sets.
  constexpr Int64 slack = 136;
  return ((parallel::is_split() ? slabs() : blocks()) << slab_shift_) * held_.extent[0] + slack;
}

std::size_t Depot::sum_bytes() const {
  if (kind_.room == 0) return 0;
  return is_on_gpu_ ? held_.count() * (kind_.room + 1) * kind_.word_bytes : kind_.room * sums_apart() * sizeof(Int64);
}

std::size_t Depot::slot_bytes() const {
  if (kind_.room == 0) return 0;
  return beads_.padded *
         (is_on_gpu_ ? sizeof(particles::Record<int>) : sizeof(PlacedParcel<1>) + (kind_.room - 1) * sizeof(double));
}

std::size_t Depot::mark_bytes() const {
  return kind_.room == 0 || is_on_gpu_ ? 0 : slabs() * marks_for_slab() * sizeof(UInt64);
}

bool Depot::sweeps_cells() const {
  // No particle here has a claim on what other ranks' leave.
  if (parallel::is_split()) return true;
  // Looking at a cell in order costs about a quarter of looking at one out of order.
  return 4 * std::pow(kind_.points, grid_.dimensions()) * beads_.count > static_cast<double>(grid_.cells());
}

std::vector<Program::Entry> Depot::entries() const {
  std::vector<Program::Entry> all;
  const auto add = [&](const char* task, const char* type) {
    all.push_back({task + kind_.name, fmt::format("coupling::{}<coupling::{}<Model, Rules>>", type, kind_.name)});
  };
  if (!is_on_gpu_) add("Deliver", "Deliver");
  if (is_on_gpu_ && !parallel::is_split()) add("Take", "TakeClaimed");
  if (is_on_gpu_ || parallel::is_split()) add("Sweep", is_on_gpu_ ? "SweepCells" : "SweepSlabs");
  return all;
}

LaunchShape Depot::shape() const {
  if (!is_on_gpu_) return {blocks()};
  return particles::shape_for_items(beads_.device, sweeps_cells() ? held_.count() : std::max(beads_.count, 1));
}

DepotView Depot::view() {
  Device& device = beads_.device;
  if (sums_.size() < sum_bytes()) sums_ = device.allocate(sum_bytes());
  if (by_slot_.size() < slot_bytes()) {
    device.await();
    by_slot_ = device.allocate(slot_bytes());
    marks_ = device.allocate(mark_bytes());
  }
  return {sums_.data(),          is_on_gpu_ && sweeps_cells() ? nullptr : by_slot_.data(),
          marks_.data<UInt64>(), marks_for_slab(),
          sums_apart(),          slab_shift_};
}

void Depot::fold(lattice::Halos& halos) const {
  const int words = is_on_gpu_ ? static_cast<int>((kind_.room + 1) * kind_.word_bytes / sizeof(UInt64)) : kind_.room;
  halos.fold(lattice::CellArray::over(held_, sums_.data(), words, sizeof(UInt64), is_on_gpu_ ? 1 : sums_apart()),
             grid_.halo_layers);
}

}  // namespace sim::coupling
