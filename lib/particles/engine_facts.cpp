#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/text.hpp"
#include "particles/engine.hpp"

// What the engine tells a user of a job.
namespace sim::particles {
namespace {

std::string describe_idle_pairs(const std::deque<Physics>& stages) {
  const std::vector<std::string>& names = stages.front().configuration().type_names;
  std::vector<std::string> idle;
  for (std::size_t first = 0; first < names.size(); ++first) {
    for (std::size_t second = first; second < names.size(); ++second) {
      const auto lacks_entry = [&](const Physics& physics) {
        return physics.pairs.cutoffs[first * names.size() + second] == 0;
      };
      if (std::ranges::any_of(stages, lacks_entry)) idle.push_back(names[first] + "-" + names[second]);
    }
  }
  constexpr std::size_t most_listed = 12;
  if (idle.size() > most_listed) {
    idle[most_listed - 1] = fmt::format("{} more", idle.size() - most_listed + 1);
    idle.resize(most_listed);
  }
  return idle.empty() ? ""
                      : fmt::format("; {} have no entry{}, and do not interact", join(idle),
                                    stages.size() > 1 ? " in some stage" : "");
}

}  // namespace

std::vector<sets::Fact> ParticleEngine::facts() const {
  std::string counts = std::to_string(size());
  for (const int part : term_parts) {
    if (const int terms = configuration().terms.at(part).total(); terms > 0)
      counts += fmt::format(", with {} {}", terms, part_names.at(part));
  }
  const scenario::Box& box = *configuration().box;
  const double cutoff = std::ranges::max_element(physics_, {}, [](const Physics& physics) {
                          return physics.pairs.force_range;
                        })->pairs.force_range;
  if (const Domain* domain = world_.neighbours.domain)
    counts += fmt::format(", in {} domains", domain->cuts.describe());
  return {{"particles", counts},
          {"box", fmt::format("{:.8g}", fmt::join(std::span(box.size).first(box.dimensions), " x "))},
          {"pairs", (cutoff > 0 ? fmt::format("up to {:.6g} apart", cutoff) : "none") + describe_idle_pairs(physics_)},
          {"precision", fmt::format("{} ({})", precision_.is_double ? "double" : "single", precision_.reason)}};
}

std::vector<std::string> ParticleEngine::summary() const {
  if (world_.neighbours.domain == nullptr) return {};
  return {world_.neighbours.domain->summary()};
}

double ParticleEngine::memory() const {
  const State& state = world_.state;
  double lists = 0;
  double cutoff = 0;
  for (std::size_t stage = 0; stage < physics_.size(); ++stage) {
    const Pairs& pairs = physics_[stage].pairs;
    cutoff = std::max(cutoff, pairs.longest);
    lists = std::max(lists, world_.neighbours.memory(pairs, paces_[stage].fastest) +
                                LinkTable::memory(state, pairs.excluded_up_to * state.count));
  }
  double bytes = state.memory() + world_.sorter.memory() + properties_.user_fields.memory();
  for (const int part : term_parts) bytes += TermStore::memory(state, part, configuration().terms.at(part));
  constexpr double usual_reach = 1.3;  // in cutoffs
  if (const Domain* domain = world_.neighbours.domain) bytes *= domain->cuts.swelling(usual_reach * cutoff);
  return bytes + lists +
         static_cast<double>(state.count) * ((viewpoint_.marks_origins ? 3 * sizeof(double) : 0) +
                                             (configuration().chain_count > 0 ? 2 * sizeof(int) : 0));
}

}  // namespace sim::particles
