#include "ensemble/launch_plan.hpp"

#include <fmt/core.h>

#include <array>

namespace sim::ensemble {
namespace {

using scenario::Setting;

constexpr std::array mapping_names{"system", "body", "pair"};

std::string name_of(Mapping mapping) { return mapping_names.at(static_cast<int>(mapping)); }

// A thread for each system does the least work, but only gains if there are enough systems to fill the device, and if
// the registers can hold one. The pair mapping spends its time at barriers, and is never the fastest.
Mapping fastest_mapping(Int64 systems, int members, int state_size, bool is_keplerian) {
  constexpr int most_state = 120;
  // A team shares a Kepler step at no cost, but works out each pair's force twice.
  const Int64 fewest_to_fill = is_keplerian ? 18'000 : members <= 3 ? 0 : 5000;
  const bool shares = members > 1 && (systems < fewest_to_fill || members * state_size > most_state);
  return shares ? Mapping::body : Mapping::system;
}

}  // namespace

LaunchPlan::LaunchPlan(const sets::EngineContext& context, std::size_t stage, Int64 systems, int bodies, bool has_megno)
    : is_on_gpu_(context.target.backend == Backend::cuda),
      workers_(context.device.workers()),
      request_(context.launches[stage]),
      team_{Mapping::system, method_of(context.stages[stage]).is_keplerian ? bodies - 1 : bodies, has_megno},
      state_size_(3 * method_of(context.stages[stage]).vectors * (has_megno ? 2 : 1)) {
  const bool is_keplerian = method_of(context.stages[stage]).is_keplerian;
  const Setting mapping = context.stages[stage]["ensemble"]["mapping"];
  if (!mapping.is("auto")) {
    team_.mapping = static_cast<Mapping>(std::ranges::find(mapping_names, mapping.text()) - mapping_names.begin());
  } else if (request_.threads == 0 || request_.threads >= team_.members) {
    team_.mapping = fastest_mapping(systems, team_.members, state_size_, is_keplerian);
  }
  constexpr Int64 fewest_for_twins = 256;
  has_twins_ = is_keplerian && systems >= fewest_for_twins;
  choose_threads(context.stages[stage], context.target);
}

void LaunchPlan::choose_threads(const scenario::Stage& stage, const Target& target) {
  const Setting mapping = stage["ensemble"]["mapping"];
  const Setting per_block = stage["ensemble"]["systems_per_block"];
  constexpr int usual = 128;
  threads_ = request_.threads > 0 ? request_.threads : std::max(usual, team_.threads());
  if (!per_block.is("auto")) {
    if (request_.threads > 0) per_block.fail("and a number of threads say the same thing. Keep one.");
    const auto teams = static_cast<int>(per_block.integer(stage.constants(), 1, most_threads));
    if (mapping.is("auto") && team_.threads_for(teams) > most_threads) team_.mapping = Mapping::system;
    threads_ = team_.threads_for(teams);
    if (threads_ > most_threads) {
      per_block.fail(fmt::format("can be at most {}: with the {} mapping a system takes {} of a block's {} threads",
                                 team_.teams_in(most_threads), name_of(team_.mapping), team_.threads(), most_threads));
    }
  }
  if (team_.teams_in(threads_) == 0) {
    mapping.fail(fmt::format("takes {} threads for each system, but a block has only {}. Allow more.", team_.threads(),
                             threads_));
  }
  if (is_on_gpu_ && shape(1).scratch_bytes > target.shared_bytes)
    mapping.fail("needs more shared memory than this GPU has for blocks of this size. Make them smaller.");
}

void LaunchPlan::expect_stints_of(Int64 steps) {
  constexpr Int64 short_stint = 16;
  has_short_stints_ |= steps < short_stint;
  // They only gain within a stint.
  has_twins_ &= !has_short_stints_;
}

Program::Entry LaunchPlan::entry() const {
  if (!is_on_gpu_) {
    const char* real = has_twins_ ? "ensemble::Twin<NativeVector<double>>" : "NativeVector<double>";
    return {"advance", fmt::format("ensemble::CpuAdvance<Model, ensemble::{}, {}>",
                                   has_short_stints_ ? "AdjacentLanes" : "ListedLanes", real)};
  }
  // The bound on threads is what limits each one's registers. A small state is better off leaving room for more warps.
  const int owned = team_.mapping == Mapping::system ? team_.members : 1;
  const int bound = state_size_ > 12 || owned > 3 ? 256 : owned > 1 ? 384 : 512;
  return {"advance",
          fmt::format("ensemble::GpuAdvance<Model, ensemble::Mapping::{}, ensemble::CudaCrew<{}, {}>>",
                      name_of(team_.mapping), team_.mapping == Mapping::pair, threads_ % warp_size == 0),
          std::max(threads_, bound)};
}

std::string LaunchPlan::header() const {
  return fmt::format("ensemble/kernels/loop_{}.hpp", is_on_gpu_ ? "gpu" : "cpu");
}

LaunchShape LaunchPlan::shape(Int64 systems) const {
  if (is_on_gpu_) {
    const int teams = team_.teams_in(threads_);
    return {request_.blocks > 0 ? request_.blocks : std::min(divide_up<Int64>(systems, teams), most_blocks), threads_,
            sizeof(double) * teams * team_.scratch_size()};
  }
  // A block's threads are the vectors of systems that it takes at a time. Many blocks even out unequal systems.
  constexpr Int64 widest_vector = 8;
  const Int64 vectors = divide_up(systems, widest_vector * (has_twins_ ? 2 : 1));
  const Int64 blocks = std::min(vectors, Int64{32} * workers_);
  return {request_.blocks > 0 ? request_.blocks : blocks,
          request_.threads > 0 ? request_.threads : static_cast<int>(std::clamp<Int64>(vectors / blocks, 1, 4))};
}

std::string LaunchPlan::describe() const {
  if (!is_on_gpu_) return "a vector lane for each system, as always on the CPU";
  return fmt::format("a thread for each {}, {} systems a block", name_of(team_.mapping), team_.teams_in(threads_));
}

}  // namespace sim::ensemble
