#include "particles/fault.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <bit>
#include <cmath>

namespace sim::particles {
namespace {

struct Suspect {
  int part;
  std::string path;
  std::vector<int> ids;
  double coordinate;
  double energy;

  [[nodiscard]] double guilt() const {
    return std::isnan(energy) ? std::numeric_limits<double>::infinity() : std::abs(energy);
  }
};

std::vector<double> record_of(const State& state, const Buffer& records, int slot) {
  return state.download_reals(records.data() + 4 * state.real_bytes() * slot, 4);
}

// The neighbour that is deepest within its cutoff.
std::optional<Suspect> nearest_pair(const World& world, const Physics& physics, int id) {
  const State& state = world.state;
  const std::vector<int> types = state.download_types();
  const std::vector<int> slots = state.download_slots();
  const std::vector<UInt64> words = state.download_words(state.positions);
  Row row{};
  state.device.download(std::as_writable_bytes(std::span(&row, 1)), world.neighbours.lists().rows + slots[id]);
  std::vector<int> listed(row.count);
  if (row.count > 0)
    state.device.download(std::as_writable_bytes(std::span(listed)), world.neighbours.lists().begin(row));
  std::ranges::sort(listed);

  const Geometry geometry = state.store().geometry;
  std::optional<Suspect> nearest;
  double least_share = 1;
  for (int other = 0; other < state.held(); ++other) {
    if (!std::ranges::binary_search(listed, slots[other])) continue;
    double distance = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const UInt64 ticks = words[std::size_t{4} * slots[other] + axis] - words[std::size_t{4} * slots[id] + axis];
      const auto gap = static_cast<double>(state.is_double ? static_cast<Int64>(ticks) : static_cast<int>(ticks));
      distance = std::hypot(distance, gap * geometry.tick[axis] * state.status.scale);
    }
    const std::size_t pair = types[id] * physics.configuration().type_names.size() + types[other];
    if (distance / physics.pairs.cutoffs[pair] >= least_share) continue;
    least_share = distance / physics.pairs.cutoffs[pair];
    const double energy = 2 * record_of(state, state.energies, slots[id])[pair_part];
    nearest = {pair_part, physics.pairs.entries[pair], {id, other}, distance, energy};
  }
  return nearest;
}

std::vector<Suspect> suspects(const World& world, const Physics& physics, int id) {
  std::vector<Suspect> all;
  for (const int part : term_parts) {
    const TermStore& store = world.terms.at(part);
    const Terms terms{physics.configuration().terms.at(part).kind_names, store.download_kinds(world.state.device),
                      store.download_members(world.state.device, part)};
    for (std::size_t place = 0; place < terms.members.size(); ++place) {
      if (terms.members[place] != id) continue;
      const std::size_t term = place / (part + 1);
      const std::vector<double> measures =
          world.state.download_reals(world.terms.at(part).measures.data() + 2 * world.state.real_bytes() * term, 2);
      const int* ids = &terms.members[term * (part + 1)];
      all.push_back({part,
                     fmt::format("particles.{}.{}", part_names.at(part), terms.kind_names[terms.kinds[term]]),
                     {ids, ids + part + 1},
                     measures[0],
                     measures[1]});
    }
  }
  if (const std::optional<Suspect> pair = physics.pairs.exist() ? nearest_pair(world, physics, id) : std::nullopt)
    all.push_back(*pair);
  return all;
}

}  // namespace

std::optional<int> face_crossed(const World& world, const Physics& physics, int id) {
  const State& state = world.state;
  const std::vector<UInt64> words = state.download_words(state.next_positions);
  const std::size_t first = std::size_t{4} * state.download_slots()[id];
  for (int face = 0; face < 6; ++face) {
    const UInt64 wall = face % 2 == 0 ? 0 : state.store().geometry.top[face / 2];
    if (physics.fields.faces.at(face) == Face::potential && words[first + face / 2] == wall) return face;
  }
  return std::nullopt;
}

std::string explain_loss(const World& world, const Physics& physics, int id, std::optional<int> face) {
  const State& state = world.state;
  const std::vector<double> force = record_of(state, state.next_positions, state.download_slots()[id]);
  const double strength = std::sqrt(force[0] * force[0] + force[1] * force[1] + force[2] * force[2]);
  const std::vector<Int64> labels = state.download_labels();
  std::string text = fmt::format("at step {} (t = {:.6g}), ", state.step, physics.stage().time(state.step));
  if (!std::isfinite(strength)) {
    text += fmt::format("the force on particle {} is not a number.", labels[id]);
  } else if (std::isnan(std::bit_cast<float>(static_cast<UInt32>(state.status.lost >> 32)))) {
    return text + fmt::format(
                      "the velocity of particle {} is not a number. See that its integrator's temperature and friction "
                      "stay positive, and that friction*dt/mass stays under 2.",
                      labels[id]);
  } else if (face) {
    return text +
           fmt::format(
               "particle {0} is lost through the face {1}. Make particles.faces.{1} steeper, or use a smaller time.dt.",
               labels[id], face_names.at(*face));
  } else {
    text += fmt::format("particle {} is lost: it would move more than {:.3g} in one step, under a force of {:.3g}.",
                        labels[id], longest_move(state, physics.pairs), strength);
  }
  if (physics.configuration().changes.divides && physics.integrators.has(Mobility::inertial))
    text += " Each divide() halves a mass, so see that a kernel grows it back, or use 'method: brownian'.";
  const std::vector<Suspect> all = suspects(world, physics, id);
  if (all.empty())
    return text +
           " No other particle acts on it, so check its velocity, particles.forces, particles.faces and time.dt.";
  const Suspect& worst = *std::ranges::max_element(all, {}, &Suspect::guilt);
  std::vector<Int64> named;
  for (const int member : worst.ids) named.push_back(labels[member]);
  if (worst.part == pair_part) std::ranges::sort(named);
  text += fmt::format(" The largest term on it is {}, between particles {}, at {} = {:.6g}", worst.path,
                      fmt::join(named, ", "), coordinate_names.at(worst.part), worst.coordinate);
  if (std::isnan(worst.energy) && worst.part == 1)
    return text + ": the bond is overstretched, or outside its table. Use a smaller time.dt, or start it shorter.";
  return text + fmt::format(
                    ", with energy {:.3g}. Use a smaller time.dt, or push overlaps apart first in a stage with "
                    "integrator.max_move.",
                    worst.energy);
}

}  // namespace sim::particles
