#include "particles/sorter.hpp"

#include <fmt/core.h>

#include <cmath>

namespace sim::particles {
namespace {

const std::vector<std::pair<std::string, std::string>> kernel_types{
    {"tickets", "TakeTickets"}, {"sums", "SumBins"},        {"starts", "StartBins"}, {"ids", "GroupIds"},
    {"move", "MoveToSlots"},    {"anchors", "DropAnchors"}, {"link", "Link"}};

// The length that all of a word spans along an axis.
double span_of(const State& state, int axis) {
  return geometry_of(state.box, false).tick[axis] * 0x1p32 * state.status.scale;
}

}  // namespace

LaunchShape shape_for_items(const Device& device, Int64 items, int gpu_threads) {
  if (device.target().backend == Backend::cuda)
    return {std::max<Int64>(divide_up<Int64>(items, gpu_threads), 1), gpu_threads};
  constexpr Int64 least_share = 256;
  const Int64 blocks = std::clamp<Int64>(items / least_share, 1, device.workers() == 1 ? 1 : 8 * device.workers());
  return {blocks, static_cast<int>(std::clamp<Int64>(divide_up(items, blocks), 1, 1 << 16))};
}

Program Sorter::program() const {
  Program program{"sort", {"particles/kernels/sort.hpp"}};
  for (const auto& [name, type] : kernel_types) {
    program.entries.push_back({name, fmt::format("particles::ForEach<particles::{}<{}>>", type, state_.real_name())});
  }
  return program;
}

Int64 Sorter::most_bins(int count) { return std::min(Int64{2} * count + 4096, most_particles); }

double Sorter::memory() const {
  return sizeof(int) * (2.1 * static_cast<double>(most_bins(state_.padded)) + 3.0 * state_.padded);
}

void Sorter::start() {
  Device& device = state_.device;
  device.await();
  const Int64 runs = most_bins(state_.padded) / sum_fan + 1;
  for (Buffer* bins : {&tallies_, &firsts_}) *bins = device.allocate(runs * sum_fan * sizeof(int));
  for (int level = 0; level < 3; ++level)
    sums_.at(level) = device.allocate((level == 0 ? runs : runs / sum_fan + 1) * sizeof(int));
  tickets_ = device.allocate(2 * sizeof(int) * state_.padded);
  ids_ = device.allocate(sizeof(int) * state_.padded);
  if (!kernels_.empty()) return;
  for (const auto& [name, type] : kernel_types) kernels_[name] = device.kernel(program(), name);
}

void Sorter::sort(const Mixture& mixture, double skin, const std::vector<const LinkTable*>& tables) {
  if (ids_.size() != sizeof(int) * state_.padded) start();
  bins_ = {.large_types = mixture.large_types, .first = firsts_.data<int>()};
  const Int64 most = most_bins(state_.count);
  if (mixture.large_types != 0)
    bins_.grids[1] = choose_grid(mixture.bin_width(1) + skin, mixture.large_count, most / 4);
  bins_.grids[0] =
      choose_grid(mixture.bin_width(0) + skin, state_.count - mixture.large_count, most - bins_.grids[1].count());
  bins_.grids[1].start = bins_.grids[0].count();
  const LaunchShape slots = shape_for_items(state_.device, state_.count);
  const LaunchShape runs = shape_for_items(state_.device, bins_.count() / sum_fan + 1, 64);
  const auto queue = [&](const char* name, const LaunchShape& shape) {
    const SortArguments<AnyReal> arguments{state_.store(),
                                           bins_,
                                           tallies_.data<int>(),
                                           {sums_[0].data<int>(), sums_[1].data<int>(), sums_[2].data<int>()},
                                           tickets_.data<Array<int, 2>>(),
                                           ids_.data<int>(),
                                           state_.column_count};
    kernels_[name].queue({shape, bytes_of(arguments)});
  };
  queue("tickets", slots);
  queue("sums", runs);
  queue("starts", runs);
  queue("ids", slots);
  queue("move", slots);
  state_.flip();
  state_.flip_columns();
  queue("anchors", slots);
  link(tables);
}

void Sorter::link(const std::vector<const LinkTable*>& tables) {
  const LaunchShape slots = shape_for_items(state_.device, state_.count);
  for (const LinkTable* table : tables) {
    if (!table->is_empty()) kernels_["link"].queue({slots, bytes_of(table->arguments(state_))});
  }
}

// Cells are as wide as the reach, and are cut finer along x, where that costs no more runs.
BinGrid Sorter::choose_grid(double reach, double count, Int64 most) const {
  constexpr double most_across = 1 << 24;
  const scenario::Box& box = state_.box;
  const double in_a_cell = count / state_.volume() * std::pow(reach, box.dimensions);
  const double fineness = in_a_cell > 12 ? 8 : in_a_cell > 2.5 ? 4 : 2;
  std::array<double, 3> across{1, 1, 1};
  std::array<double, 3> size{1, 1, 1};
  for (int axis = 0; axis < box.dimensions; ++axis) {
    // The margin covers the rounding in `range`.
    across.at(axis) = std::clamp(std::floor(span_of(state_, axis) / reach * (axis == 0 ? fineness : 1) * (1 - 1e-6)),
                                 1.0, most_across);
    size.at(axis) =
        std::min(across.at(axis),
                 std::floor(across.at(axis) * box.size.at(axis) * state_.status.scale / span_of(state_, axis)) + 1);
  }
  const auto cells = [&](int axis) { return size.at(axis) / (axis == 0 ? fineness : 1); };
  while (size[0] * size[1] * size[2] > static_cast<double>(most)) {
    const int longest = std::ranges::max({0, 1, 2}, {}, cells);
    size.at(longest) = std::floor(size.at(longest) * 0.9);
  }
  BinGrid grid{};
  for (int axis = 0; axis < 3; ++axis) {
    // Around a periodic axis, the folds must come out even. They are made as few as the table allows.
    if (box.periodic.at(axis) && size.at(axis) < across.at(axis)) {
      const double folds = std::ceil(across.at(axis) / size.at(axis));
      size.at(axis) = folds > size.at(axis) ? size.at(axis) : std::floor(across.at(axis) / folds);
      across.at(axis) -= std::fmod(across.at(axis), size.at(axis));
    }
    grid.across[axis] = static_cast<UInt32>(across.at(axis));
    grid.size[axis] = static_cast<int>(size.at(axis));
  }
  return grid;
}

BinRange Sorter::range(const std::array<double, 2>& in_each_grid) const {
  BinRange range{};
  for (int i = 0; i < 2; ++i) {
    for (int axis = 0; axis < state_.box.dimensions; ++axis) {
      // A bin is found from 32 bits of a position, so two ticks of those are added.
      const double bins = (in_each_grid.at(i) / span_of(state_, axis) + 0x1p-31) * bins_.grids[i].across[axis];
      range[i][axis] = static_cast<UInt64>(std::ceil(0x1p32 * std::min<double>(bins, bins_.grids[i].size[axis])));
    }
  }
  return range;
}

}  // namespace sim::particles
