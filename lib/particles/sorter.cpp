#include "particles/sorter.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

namespace sim::particles {
namespace {

// The length that all of a word spans along an axis.
double span_of(const State& state, int axis) {
  return geometry_of(state.box, false).tick[axis] * 0x1p32 * state.status.scale;
}

using Sides = std::array<double, 3>;

// Until a table is small enough, it shrinks the side that has the most bins for its weight.
Sides shrunk(Sides size, const Sides& weights, Int64 most) {
  const auto excess = [&](int axis) { return size.at(axis) > 1 ? size.at(axis) / weights.at(axis) : 0; };
  while (size[0] * size[1] * size[2] > static_cast<double>(most)) {
    const int longest = std::ranges::max({0, 1, 2}, {}, excess);
    size.at(longest) = std::floor(size.at(longest) * 0.9);
  }
  return size;
}

// A table has equally many cells each way, unless that would fold the particles onto each other along one axis and
// leave most of another empty. It then takes their shape. `filled` counts the bins that they fill.
Sides folded_table(const Sides& size, const Sides& fineness, const Sides& filled, Int64 most) {
  const Sides even = shrunk(size, fineness, most);
  const auto spare = [&](int axis) { return even.at(axis) / filled.at(axis); };
  const auto [tightest, loosest] = std::minmax({spare(0), spare(1), spare(2)});
  return tightest < 1 && loosest > 2 ? shrunk(size, filled, most) : even;
}

// A diagonal chain that goes round a table many times keeps coming back to the same bins if two of its sides, or the
// numbers of folds along them, have a common factor.
void stagger(Sides& size, const Sides& across, const Sides& filled) {
  constexpr double fewest_rounds = 8;
  const auto is_wound = [&, before = size](int axis) { return filled.at(axis) >= fewest_rounds * before.at(axis); };
  const auto share_factor = [](double a, double b) { return std::gcd(static_cast<int>(a), static_cast<int>(b)) > 2; };
  const auto are_in_step = [&](int a, int b) {
    return is_wound(a) && is_wound(b) &&
           (share_factor(size.at(a), size.at(b)) || share_factor(across.at(a) / size.at(a), across.at(b) / size.at(b)));
  };
  while (size[1] > 1 && are_in_step(0, 1)) --size[1];
  while (size[2] > 1 && (are_in_step(0, 2) || are_in_step(1, 2))) --size[2];
}

}  // namespace

LaunchShape shape_for_items(const Device& device, Int64 items, int gpu_threads) {
  if (device.target().backend == Backend::cuda)
    return {std::max<Int64>(divide_up<Int64>(items, gpu_threads), 1), gpu_threads};
  constexpr Int64 least_share = 256;
  const Int64 blocks = std::clamp<Int64>(items / least_share, 1, device.workers() == 1 ? 1 : 8 * device.workers());
  return {blocks, static_cast<int>(std::clamp<Int64>(divide_up(items, blocks), 1, 1 << 16))};
}

Program Sorter::program(Backend backend) const {
  Program program{"sort", {"particles/kernels/sort.hpp"}};
  const auto add = [&](const char* name, const char* type, bool skips_absent = false) {
    const std::string work = fmt::format("particles::{}<{}>", type, state_.real_name());
    program.entries.push_back(
        {name, fmt::format("particles::ForEach<{}>", skips_absent ? "particles::IfPresent<" + work + ">" : work)});
  };
  add("tickets", "TakeTickets", state_.is_split);
  add("sums", "SumBins");
  add("starts", "StartBins");
  add("ids", "GroupIds", state_.is_split);
  if (backend == Backend::cpu) add("crowds", "OrderCrowds");
  if (state_.is_split) {
    add("targets", "FindTargets");
  } else {
    add("move", "MoveToSlots");
    add("anchors", "DropAnchors");
    add("link", "Link");
  }
  return program;
}

// A rank's table has room for its ghosts' bins too, and for folds that come out even.
Int64 Sorter::usual_bins() const {
  const Int64 count = state_.total;
  return std::min((state_.is_split ? 5 * count / parallel::size() : 2 * count) + 4096, most_particles);
}

// Clumps that fold onto each other crowd their bins, so a table may be larger while that takes only some megabytes.
Int64 Sorter::most_bins() const {
  return std::max(usual_bins(), std::min<Int64>(Int64{8} * state_.total / parallel::size(), 1 << 22));
}

double Sorter::memory() const {
  const double tables = state_.is_split ? 3.1 : 2.1;
  return sizeof(int) * (tables * static_cast<double>(usual_bins()) + 3.0 * state_.padded);
}

void Sorter::fit_tables() {
  Device& device = state_.device;
  if (kernels_.empty()) {
    const Program all = program(device.target().backend);
    for (const Program::Entry& entry : all.entries) kernels_[entry.name] = device.kernel(all, entry.name);
  }
  if (tallies_.size() > bins_.count() * sizeof(int)) return;
  device.await();
  const Int64 runs = std::min(Int64{bins_.count()} * 3 / 2, most_bins() * 5 / 4) / sum_fan + 1;
  for (Buffer* bins : {&tallies_, &firsts_}) *bins = device.allocate(runs * sum_fan * sizeof(int));
  if (state_.is_split) ghost_firsts_ = device.allocate(firsts_.size());
  sums_ = device.allocate((runs + 2 * (runs / sum_fan + 1)) * sizeof(int));
}

void Sorter::fit_tickets() {
  if (ids_.size() == sizeof(int) * state_.padded) return;
  state_.device.await();
  tickets_ = state_.device.allocate(2 * sizeof(int) * state_.padded);
  ids_ = state_.device.allocate(sizeof(int) * state_.padded);
}

void Sorter::choose_bins(const Mixture& mixture, double skin) {
  bins_ = {.large_types = mixture.large_types};
  const Int64 most = most_bins();
  if (mixture.large_types != 0)
    bins_.grids[1] = choose_grid(mixture.bin_width(1) + skin, mixture.large_count, most / 4);
  bins_.grids[0] =
      choose_grid(mixture.bin_width(0) + skin, state_.total - mixture.large_count, most - bins_.grids[1].count());
  bins_.grids[1].start = bins_.grids[0].count();
  fit_tables();
  bins_.first = firsts_.data<int>();
}

SortArguments<AnyReal> Sorter::arguments() const {
  const std::size_t runs = tallies_.size() / sizeof(int) / sum_fan;
  int* sums = sums_.data<int>();
  return {state_.store(),
          bins_,
          tallies_.data<int>(),
          {sums, sums + runs, sums + runs + runs / sum_fan + 1},
          tickets_.data<Array<int, 2>>(),
          ids_.data<int>(),
          state_.column_count};
}

void Sorter::queue(const char* name, const SortArguments<AnyReal>& sort) {
  kernels_[name].queue({shape_for_items(state_.device, sort.store.count), bytes_of(sort)});
}

void Sorter::group_ids(const SortArguments<AnyReal>& sort) {
  queue("tickets", sort);
  const Launch over_runs{shape_for_items(state_.device, bins_.count() / sum_fan + 1, 64), bytes_of(sort)};
  for (const char* name : {"sums", "starts"}) kernels_[name].queue(over_runs);
  queue("ids", sort);
  if (kernels_.contains("crowds")) kernels_["crowds"].queue(over_runs);
}

void Sorter::sort(const Mixture& mixture, double skin, const std::vector<const LinkTable*>& tables) {
  choose_bins(mixture, skin);
  fit_tickets();
  group_ids(arguments());
  queue("move", arguments());
  state_.flip();
  state_.flip_columns();
  queue("anchors", arguments());
  link(tables);
}

Strided Sorter::find_targets(const Buffer& positions, const Buffer& velocities, int count, bool are_ghosts) {
  fit_tickets();
  SortArguments<AnyReal> sort = arguments();
  sort.store.positions = positions.data<Record<UInt64>>();
  sort.store.velocities = velocities.data<Record<UInt64>>();
  sort.store.count = count;
  if (are_ghosts) sort.bins.first = ghost_firsts_.data<int>();
  // Taking tickets clears these only if none is absent.
  const std::vector<int> zeros(2 * (sort.sums[2] - sort.sums[1]));
  state_.device.upload(sort.sums[1], std::as_bytes(std::span(zeros)));
  group_ids(sort);
  queue("targets", sort);
  return {tickets_.data<int>(), 2};
}

int Sorter::count_sorted() const { return download_values<int>(state_.device, bins_.first + bins_.count(), 1).front(); }

Bins Sorter::bins(double reach, double gap) const {
  Bins all = bins_;
  if (state_.is_split && reach > 0 && reach + gap > state_.ghost_width * state_.status.scale * (1 + 1e-9)) {
    throw RunError(fmt::format(
        "by step {} the box has shrunk so fast that a search of {:.6g} reaches past what each rank knows of "
        "the others. Use a longer integrator.tau_pressure, or one rank.",
        state_.step, reach));
  }
  if (state_.ghosts > 0) all.ghosts = {ghost_firsts_.data<int>(), state_.covered(), state_.core(reach + gap)};
  return all;
}

void Sorter::link(const std::vector<const LinkTable*>& tables) {
  const LaunchShape slots = shape_for_items(state_.device, state_.count);
  for (const LinkTable* table : tables) {
    if (!table->is_empty()) kernels_["link"].queue({slots, bytes_of(table->arguments(state_))});
  }
}

// The fewest that keep a rank's own bins and its ghosts' apart, and fold evenly.
double Sorter::bins_for_domain(int axis, double across, double reach) const {
  const double share = static_cast<double>(state_.domain.size[axis]) / all_spots + 2 * reach / span_of(state_, axis);
  return std::ceil(across / std::max(std::floor(1 / share), 1.0));
}

// Cells are as wide as the reach, and are cut finer along x, where that costs no more runs. Very full ones are halved
// along the other axes too.
BinGrid Sorter::choose_grid(double reach, double count, Int64 most) const {
  constexpr double most_across = 1 << 24;
  const scenario::Box& box = state_.box;
  const double in_a_cell = count / state_.volume() * std::pow(reach, box.dimensions);
  const double along_x = in_a_cell > 12 ? 8 : in_a_cell > 2.5 ? 4 : 2;
  const double along_others = in_a_cell > 60 ? 2 : 1;
  const Sides fineness{along_x, along_others, along_others};
  Sides across{1, 1, 1};
  Sides size{1, 1, 1};
  Sides filled{1, 1, 1};
  for (int axis = 0; axis < box.dimensions; ++axis) {
    // The margin covers the rounding in `range`.
    across.at(axis) =
        std::clamp(std::floor(span_of(state_, axis) / reach * fineness.at(axis) * (1 - 1e-6)), 1.0, most_across);
    size.at(axis) =
        std::min(across.at(axis),
                 std::floor(across.at(axis) * box.size.at(axis) * state_.status.scale / span_of(state_, axis)) + 1);
    size.at(axis) = std::min(size.at(axis), bins_for_domain(axis, across.at(axis), reach));
    filled.at(axis) = std::min(outline.cells(axis, reach) * fineness.at(axis), size.at(axis));
  }
  size = folded_table(size, fineness, filled, most);
  // Around a periodic axis, the folds must come out even. They are made as few as the table allows.
  for (int axis = 0; axis < 3; ++axis) {
    const double folds = std::ceil(across.at(axis) / size.at(axis));
    if (box.periodic.at(axis) && folds <= size.at(axis)) size.at(axis) = std::floor(across.at(axis) / folds);
  }
  if (std::isfinite(outline.cells(0, reach))) stagger(size, across, filled);
  BinGrid grid{};
  for (int axis = 0; axis < 3; ++axis) {
    if (box.periodic.at(axis)) across.at(axis) -= std::fmod(across.at(axis), size.at(axis));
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
