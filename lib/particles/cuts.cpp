#include "particles/cuts.hpp"

#include <fmt/ranges.h>

#include <numeric>

namespace sim::particles {

Cuts::Cuts(const State& state) : state_(state) {
  // A cut across x breaks the rows of bins, along which slots run.
  parallel::Partition::Request request{.size = state.box.size, .periodic = state.box.periodic, .cost = {1.25, 1, 1}};
  if (state.box.dimensions == 2) request.size[2] = request.narrowest[2] = 1;
  adopt(parallel::Partition::choose(request).value());
}

void Cuts::fix(const parallel::Partition& partition) {
  adopt(partition);
  are_fixed_ = true;
}

void Cuts::adopt(const parallel::Partition& partition) {
  const Geometry geometry = geometry_of(state_.box, false);
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<double>& cuts = partition.cuts.at(axis);
    const UInt64 end = geometry.top[axis] > 0 ? geometry.top[axis] + 1 : all_spots;
    edges_.at(axis).clear();
    for (const double cut : cuts)
      edges_.at(axis).push_back(static_cast<UInt64>(cut / cuts.back() * static_cast<double>(end)));
    own_slabs_[axis] = partition.place()[axis];
  }
  are_sent_ = false;
}

std::string Cuts::describe() const {
  const std::array counts{count(0), count(1), count(2)};
  return fmt::format("{}", fmt::join(std::span(counts).first(state_.box.dimensions), " x "));
}

double Cuts::swelling(double width) const {
  double factor = 1;
  for (int axis = 0; axis < state_.box.dimensions; ++axis)
    factor *= count(axis) * std::min(1.0 / count(axis) + 2 * width / state_.box.size.at(axis), 1.0);
  return factor;
}

Region Cuts::own_domain() const {
  Region domain{};
  for (int axis = 0; axis < 3; ++axis) {
    const UInt64* own = &edges_.at(axis)[own_slabs_[axis]];
    domain.low[axis] = static_cast<UInt32>(own[0]);
    domain.size[axis] = count(axis) == 1 ? all_spots : own[1] - own[0];
  }
  return domain;
}

Array<Slabs, 3> Cuts::slabs() {
  if (!std::exchange(are_sent_, true)) {
    state_.device.await();
    on_device_ = upload_new(state_.device, edges());
  }
  Array<Slabs, 3> all{};
  for (int axis = 0, first = 0; axis < 3; first += count(axis++) + 1)
    all[axis] = {on_device_.data<UInt64>() + first, count(axis)};
  return all;
}

void Cuts::balance(Bulk& bulk, const Row* lists, int listed) {
  const auto first_of = [&](int axis) {
    return std::size_t{slices_per_slab} * ((axis > 0 ? count(0) : 0) + (axis > 1 ? count(1) : 0));
  };
  const std::size_t length = first_of(2) + std::size_t{slices_per_slab} * count(2);
  const Buffer tallies = state_.device.allocate(length * sizeof(UInt64));
  auto* start = tallies.data<UInt64>();
  bulk.chores.queue(
      "Weigh", state_.count,
      WeighArguments{
          slabs(), state_.spots(), {start, start + first_of(1), start + first_of(2)}, lists, listed, state_.count});
  std::vector<UInt64> slices = download_values<UInt64>(state_.device, start, length);
  parallel::sum_each(slices);
  for (int axis = 0; axis < 3; ++axis)
    level(axis, std::span(slices).subspan(first_of(axis), std::size_t{slices_per_slab} * count(axis)));
}

void Cuts::level(int axis, std::span<const UInt64> slices) {
  constexpr double tolerated = 1.02;
  std::vector<double> before(slices.size() + 1);
  std::partial_sum(slices.begin(), slices.end(), before.begin() + 1);
  const double even = before.back() / count(axis);
  double heaviest = 0;
  for (std::size_t first = 0; first < slices.size(); first += slices_per_slab)
    heaviest = std::max(heaviest, before[first + slices_per_slab] - before[first]);
  if (heaviest <= tolerated * even) return;

  const std::vector<UInt64> old = edges_.at(axis);
  for (int cut = 1; cut < count(axis); ++cut) {
    const auto slice = std::ranges::upper_bound(before, cut * even) - before.begin() - 1;
    const double within = (cut * even - before[slice]) / static_cast<double>(slices[slice]);
    const UInt64* slab = &old[slice / slices_per_slab];
    const double share = (static_cast<double>(slice % slices_per_slab) + within) / slices_per_slab;
    edges_.at(axis)[cut] = slab[0] + static_cast<UInt64>(share * static_cast<double>(slab[1] - slab[0]));
  }
  are_sent_ = false;
}

std::vector<UInt64> Cuts::edges() const {
  std::vector<UInt64> all;
  for (const std::vector<UInt64>& along : edges_) all.append_range(along);
  return all;
}

void Cuts::set_edges(std::span<const UInt64> all) {
  for (std::vector<UInt64>& along : edges_) {
    std::ranges::copy(all.first(along.size()), along.begin());
    all = all.subspan(along.size());
  }
  are_sent_ = false;
}

}  // namespace sim::particles
