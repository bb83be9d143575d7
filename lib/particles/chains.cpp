#include <numeric>

#include "particles/elements.hpp"

namespace sim::particles {
namespace {

// A chain's member, on its way to the rank that measures that chain.
struct ChainLink {
  Array<UInt64, 4> place;
  double mass;
  int chain;  // among those of that rank
  int id;
  Array<int, 3> images;
};

void list_members(Viewpoint& viewpoint, const std::vector<int>& chains, int chain_count) {
  std::vector<int> starts(chain_count + 2);
  for (const int chain : chains) starts[chain + 2] += chain >= 0 ? 1 : 0;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<int> members(starts.back());
  for (int id = 0; id < std::ssize(chains); ++id) {
    if (chains[id] >= 0) members[starts[chains[id] + 1]++] = id;
  }
  viewpoint.chain_starts = upload_new(viewpoint.world.state.device, starts);
  viewpoint.chain_members = upload_new(viewpoint.world.state.device, members);
}

// In the order of their ids.
std::vector<ChainLink> receive_links(const State& state, const std::vector<int>& chains, int mass_column) {
  const std::vector<UInt64> words = state.download_words(state.positions);
  const std::vector<Int64> ids = state.download_ids();
  const std::vector<Array<int, 3>> images = state.download_images();
  const std::vector<double> masses =
      mass_column < 0 ? std::vector<double>(state.count)
                      : state.download_reals(state.column_lanes()[mass_column].rows.words, state.count);
  std::vector<std::vector<ChainLink>> to_each(parallel::size());
  for (std::size_t slot = 0; slot < chains.size(); ++slot) {
    if (chains[slot] < 0) continue;
    to_each[chains[slot] % parallel::size()].push_back({{words[4 * slot], words[4 * slot + 1], words[4 * slot + 2], 0},
                                                        masses[slot],
                                                        chains[slot] / parallel::size(),
                                                        static_cast<int>(ids[slot]),
                                                        images[slot]});
  }
  std::vector<ChainLink> links = joined(parallel::all_to_all(std::move(to_each)));
  std::ranges::sort(links, {}, &ChainLink::id);
  return links;
}

}  // namespace

ChainView<AnyReal> Viewpoint::chains(int chain_count, int mass_column) {
  const State& state = world.state;
  ChainView<AnyReal> view{particles(),         nullptr, nullptr, mass_column, parallel::rank(), parallel::size(),
                          is_mesh.data<char>()};
  if (chain_count > 0 && (state.is_split || !std::exchange(are_chains_listed, true))) {
    std::vector<int> own = download_values<int>(state.device, chain_of_id.data(), state.count);
    if (state.is_split) {
      const std::vector<ChainLink> links = receive_links(state, own, mass_column);
      std::vector<UInt64> words;
      std::vector<double> masses;
      std::vector<Array<int, 3>> images;
      own.clear();
      for (const ChainLink& link : links) {
        words.insert(words.end(), std::begin(link.place.items), std::end(link.place.items));
        masses.push_back(link.mass);
        images.push_back(link.images);
        own.push_back(link.chain);
      }
      chain_places = state.is_double ? upload_new(state.device, words)
                                     : upload_new(state.device, std::vector<UInt32>(words.begin(), words.end()));
      chain_masses = upload_new(state.device, state.as_reals(masses));
      chain_images = upload_new(state.device, images);
      view.particles.store.positions = view.particles.store.anchors = chain_places.data<Record<UInt64>>();
      view.particles.store.images = chain_images.data<Array<int, 3>>();
      view.particles.store.columns = chain_masses.data<AnyReal>();
      view.mass_column = std::min(mass_column, 0);
    }
    list_members(*this, own, count_dealt_here(chain_count));
  }
  view.starts = chain_starts.data<int>();
  view.members = chain_members.data<int>();
  return view;
}

}  // namespace sim::particles
