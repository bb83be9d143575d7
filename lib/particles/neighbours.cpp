#include "particles/neighbours.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/text.hpp"
#include "particles/domain.hpp"
#include "particles/kernels/lists.hpp"
#include "particles/spread.hpp"

namespace sim::particles {
namespace {

constexpr int unit = NeighbourRows::unit;
constexpr int list_threads = 128;
constexpr int most_for_warp_lists = 16384;
constexpr int longest_for_thread_lists = 400;

// Room for all but about one list in a hundred, in a liquid. An odd number of units keeps lists out of each other's
// cache sets and banks.
int capacity_for(double neighbours) {
  constexpr double most = 8192;
  return (static_cast<int>(std::ceil(std::min(neighbours + 1.5 * std::sqrt(neighbours) + 1, most) / unit)) | 1) * unit;
}

// In units.
UInt64 usual_pool(int count, int capacity) { return static_cast<UInt64>(count) * capacity / unit / 32 + 64; }

}  // namespace

Program Neighbours::program(const Pairs& pairs, Backend backend) const {
  const std::string lanes = backend == Backend::cuda ? "Lanes<{0}, 1>" : "VectorTeam<{0}>::L";
  const std::string build = fmt::format("particles::BuildLists<particles::{}, {}, {}, {}, {}",
                                        fmt::format(fmt::runtime(lanes), state_.real_name()), state_.box.dimensions,
                                        !pairs.have_one_cutoff(), pairs.excluded_up_to != pair_part, state_.is_split);
  Program lists{"lists",
                {"particles/kernels/lists.hpp", "particles/kernels/teams.hpp"},
                fmt::format("using Build = {}>;\n", build),
                {{"lists", "Build", list_threads, most_threads}}};
  if (backend == Backend::cuda) {
    lists.code += fmt::format("using BuildByWarps = {}, particles::WarpListWriter>;\n", build);
    lists.entries.push_back({"warp_lists", "BuildByWarps", list_threads});
  }
  return lists;
}

double Neighbours::typical_reach() const {
  return reach_ * state_.status.scale * ((forecast.mixture_of(*pairs_).typical + skin_) / (pairs_->longest + skin_));
}

double Neighbours::widest_gap() const {
  return pairs_->have_one_cutoff() ? std::numeric_limits<double>::infinity() : skin_;
}

double Neighbours::memory(const Pairs& pairs, double usual_move) const {
  if (!pairs.exist()) return 0;
  const int capacity = capacity_for(forecast.expected_neighbours(pairs, usual_move));
  return static_cast<double>(state_.own_room * (sizeof(Row) + capacity * sizeof(int)) +
                             usual_pool(state_.count, capacity) * unit * sizeof(int));
}

void Neighbours::sort(const std::vector<const LinkTable*>& tables) {
  // A sort takes longer the fuller its bins are, so those that no search needs may be narrower than the skin.
  const double margin = pairs_->exist()               ? skin_
                        : forecast.search_reach() > 0 ? forecast.search_reach() + skin_ / 2
                                                      : sorter_.outline.uncrowded(skin_);
  if (domain == nullptr) return sorter_.sort(forecast.mixture_of(*pairs_), margin, tables);
  domain->sort(
      {forecast.mixture_of(*pairs_), margin, forecast.search_reach(), skin_, has_lists_ ? rows.data<Row>() : nullptr});
  has_lists_ = pairs_->exist();
}

// All ranks must take each step, so none may halt for its pool. They also agree on how long lists are.
void Neighbours::complete_lists() {
  do {
    state_.fetch_own_status();
  } while (grow_if_short());
  std::array<UInt64, 2> sample{state_.status.sampled, static_cast<UInt64>(divide_up(state_.count, sample_stride))};
  parallel::sum_each(sample);
  state_.status.sampled = sample[0] * divide_up(state_.total, sample_stride) / sample[1];
  state_.status.pooled = 0;
  state_.send_status();
}

void Neighbours::begin_stage(const Pairs& pairs, double usual_move, LinkTable excluded) {
  pairs_ = &pairs;
  excluded_ = std::move(excluded);
  if (built_at_ < 0 && state_.total > 0) forecast.guess_pace(usual_move);
  built_at_ = -1;
  has_lists_ = false;
  if (!pairs.exist()) return;
  if (pairs.excluded_up_to != pair_part && excluded_.is_empty())
    excluded_.rows = state_.device.allocate(state_.padded * sizeof(Row));
  const Backend backend = state_.device.target().backend;
  kernel_ = state_.device.kernel(program(pairs, backend), "lists");
  if (backend == Backend::cuda) warp_kernel_ = state_.device.kernel(program(pairs, backend), "warp_lists");
  reaches_ = state_.device.allocate((pairs.cutoffs.size() + slot_group) * state_.real_bytes());
}

// Slots that only fill up the last group are stepped too, and must have no neighbours.
void Neighbours::fit_rows() {
  if (rows.size() != state_.own_room * sizeof(Row)) {
    state_.device.await();
    rows = state_.device.allocate(state_.own_room * sizeof(Row));
    if (capacity_ > 0) make_room(0, pool_size_);
  } else if (const std::vector<Row> empty(state_.covered() - state_.count);
             state_.count < rows_filled_ && !empty.empty()) {
    state_.device.upload(rows.data<Row>() + state_.count, std::as_bytes(std::span(empty)));
  }
  rows_filled_ = std::max(rows_filled_, state_.count);
}

void Neighbours::learn_from_lists(bool is_early) {
  forecast.learn_pace(skin_, state_.step - built_at_, is_early);
  if (!pairs_->exist() || (is_early && state_.step == built_at_)) return;
  const double sampled = static_cast<double>(state_.status.sampled) / divide_up(built_count_, sample_stride);
  const double growth = static_cast<double>(state_.total) / built_count_;
  forecast.learn_crowding(sampled * growth, typical_reach());
}

void Neighbours::rebuild(std::vector<const LinkTable*> tables, bool is_early) {
  if (state_.total == 0) {
    state_.status.halt = never;
    state_.status.pooled = 0;
    return state_.send_status();
  }
  const double scale = state_.status.scale;
  if (pairs_->longest > state_.narrowest() / 2 * (1 + 1e-12) && std::ranges::contains(state_.box.periodic, true)) {
    throw RunError(
        fmt::format("by step {} the box has shrunk to {:.6g}, which is less than twice the cutoff. Use more particles.",
                    state_.step, state_.narrowest()));
  }
  if (built_at_ >= 0) learn_from_lists(is_early);
  const double earlier_skin = built_at_ >= 0 ? skin_ : 0;
  skin_ = std::min(forecast.best_skin(*pairs_), widest_skin);
  reach_ = (pairs_->longest + skin_) / scale;
  built_at_ = state_.step;
  built_scale_ = scale;
  built_count_ = state_.total;
  tables.push_back(&excluded_);
  sorter_.outline.review();
  sort(tables);
  ++version_;
  if (!pairs_->exist()) return;

  fit_rows();
  if (skin_ != earlier_skin) send_reaches();
  // Lists in the pool are searched for twice, so many of them call for more room all round.
  const double neighbours = forecast.neighbours_within(typical_reach());
  if (neighbours > 0.93 * capacity_ || capacity_ == 0) make_room(neighbours, 0);
  queue_lists();
  if (state_.is_split) complete_lists();
}

bool Neighbours::grow_if_short() {
  if (state_.status.pooled <= pool_size_) return false;
  make_room(0, state_.status.pooled + state_.status.pooled / 4);
  state_.status.halt = never;
  state_.status.pooled = state_.status.sampled = 0;
  state_.send_status();
  queue_lists();
  ++version_;
  return true;
}

void Neighbours::keep(io::StateArchive& archive, std::vector<const LinkTable*> tables) {
  archive.value("skin", skin_);
  archive.value("reach", reach_);
  forecast.keep(archive);
  sorter_.outline.keep(archive);
  archive.value("built at", built_at_);
  archive.value("built scale", built_scale_);
  archive.value("capacity", capacity_);
  archive.value("pool size", pool_size_);
  if (archive.is_restoring() && !archive.has_same_ranks()) pool_size_ = usual_pool(state_.own_room, capacity_);
  if (!archive.is_restoring() || state_.total == 0) return;
  built_count_ = state_.total;
  tables.push_back(&excluded_);
  if (capacity_ > 0) make_room(0, pool_size_);
  state_.at_anchors(built_scale_, [&] {
    sort(tables);
    if (!pairs_->exist()) return;
    fit_rows();
    send_reaches();
    queue_lists();
    if (state_.is_split || !archive.has_same_ranks()) complete_lists();
  });
  if (!archive.has_same_ranks()) {
    // The process that saved may have been waiting for a larger pool.
    state_.fetch_own_status();
    state_.status.halt = never;
    state_.status.pooled = 0;
    state_.send_status();
  }
  ++version_;
  // One process has no limit on its skin.
  tables.pop_back();
  if (skin_ > widest_skin) rebuild(tables, true);
}

Int64 Neighbours::steps_left() const {
  const Int64 age = state_.step - built_at_;
  return std::max(forecast.life_of(skin_) + 2 - age, age / 2 + 1);
}

void Neighbours::make_room(double neighbours, UInt64 pool) {
  const int capacity = std::max(capacity_, capacity_for(neighbours));
  if (capacity == capacity_ && pool == 0) return;
  capacity_ = capacity;
  pool_size_ = std::max(pool, usual_pool(state_.own_room, capacity_));
  // A vector may be read past the end of the last list.
  const UInt64 units = static_cast<UInt64>(state_.own_room) * (capacity_ / unit) + pool_size_ + slot_group / unit;
  const UInt64 bytes = units * unit * sizeof(int);
  state_.device.await();
  entries = {};
  if (units > std::numeric_limits<UInt32>::max() || bytes > state_.device.free_memory()) {
    throw RunError(
        fmt::format("at step {} the neighbour lists need {}, which is more than there is. The particles are too "
                    "crowded for the cutoff.",
                    state_.step, format_bytes(static_cast<double>(bytes))));
  }
  entries = state_.device.allocate(bytes);
}

void Neighbours::send_reaches() {
  if (pairs_->have_one_cutoff()) return;
  std::vector<double> squares;
  for (const double cutoff : pairs_->cutoffs)
    squares.push_back(cutoff > 0 ? std::pow((cutoff + skin_) * (1 + 1e-6), 2) : 0);
  state_.device.upload(reaches_.data(), state_.as_reals(squares));
}

void Neighbours::queue_lists() {
  const double scale = state_.status.scale;
  const Store<AnyReal> store = state_.store();
  const Mixture mixture = forecast.mixture_of(*pairs_);
  const auto range_from = [&](int grid) {
    return sorter_.range({mixture.cutoffs.at(grid)[0] + skin_, mixture.cutoffs.at(grid)[1] + skin_});
  };
  // The margin covers the rounding of a distance in single precision.
  ListArguments<AnyReal> arguments{
      store,
      sorter_.bins(pairs_->longest, skin_),
      {range_from(0), range_from(1)},
      lists(),
      excluded_.linked(),
      reaches_.data<AnyReal>(),
      static_cast<int>(std::lround(std::sqrt(pairs_->cutoffs.size()))),
      {store.geometry.tick[0] * scale, store.geometry.tick[1] * scale, store.geometry.tick[2] * scale},
      std::pow(reach_ * scale * (1 + 1e-6), 2),
      static_cast<UInt64>(state_.own_room) * (capacity_ / unit),
      pool_size_,
      state_.step};
  LaunchShape shape = shape_for_items(state_.device, state_.count, list_threads);
  const bool is_on_gpu = state_.device.target().backend == Backend::cuda;
  // A warp for each list makes the same lists with more work, but sooner if they are few or long.
  const auto queue_warps = [&](double lists) {
    warp_kernel_.queue(
        {shape_for_items(state_.device, static_cast<Int64>(lists) * warp_size, list_threads), bytes_of(arguments)});
  };
  if (is_on_gpu && (state_.count <= most_for_warp_lists || capacity_ > longest_for_thread_lists))
    return queue_warps(state_.count);
  arguments.is_divided = is_on_gpu && mixture.large_types != 0;
  if (arguments.is_divided) queue_warps(mixture.large_count);
  if (is_on_gpu) shape.scratch_bytes = std::size_t{list_threads} * held_words * 2 * sizeof(UInt32);
  kernel_.queue({shape, bytes_of(arguments)});
}

}  // namespace sim::particles
