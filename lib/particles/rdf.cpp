#include "particles/rdf.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "particles/domain.hpp"

namespace sim::particles {

sets::TablePlan radial_distribution(World& world, const Physics& physics, const scenario::Setting& table) {
  const Configuration& all = physics.configuration();
  const formula::Scope& constants = physics.stage().constants();
  const std::vector<scenario::Setting> names = table["rdf"].items();
  if (names.size() != 2) table["rdf"].fail("needs two types, as in [A, A]");
  const Array<int, 2> types{find_named(names[0], all.type_names, "type"), find_named(names[1], all.type_names, "type")};
  const auto pairs = [&census = world.state.census, types] {
    return static_cast<double>(census[types[0]]) * (census[types[1]] - (types[0] == types[1] ? 1 : 0));
  };
  if (pairs() <= 0 && !all.changes.divides) table["rdf"].fail("names types that have no pairs of particles");
  const double farthest = table["max"].positive(constants);
  const auto is_too_far = [&state = world.state, farthest] { return farthest > state.longest_reach(); };
  if (is_too_far())
    table["max"].fail(fmt::format("cannot be more than half of the box, which is {:.6g}", world.state.narrowest() / 2));
  const auto shells = static_cast<int>(table["bins"].integer(constants, 1, sets::most_table_rows));
  const double width = farthest / shells;
  if (world.neighbours.domain != nullptr) world.neighbours.domain->reach_at_least(farthest);

  const Program program{
      "rdf",
      {"particles/kernels/elements.hpp", "particles/kernels/sort.hpp"},
      "",
      {{"count", fmt::format("particles::ForEach<particles::CountPairs<{}>>", world.state.real_name())}}};
  const auto measure = [=, &world, &physics](double /*step*/) {
    State& state = world.state;
    if (is_too_far())
      throw RunError(
          fmt::format("by step {} the box has shrunk to less than twice '{}'", state.step, table["max"].path()));
    world.refresh(Ghosts::positions);
    std::vector<UInt64> counts(std::size_t{histogram_copies} * shells);
    const Buffer tallies = state.device.allocate(counts.size() * sizeof(UInt64));
    const double skin = world.neighbours.reach() * state.status.scale - physics.pairs.longest;
    const CountPairsArguments<AnyReal> arguments{state.store(),
                                                 world.sorter.bins(farthest, skin),
                                                 world.sorter.range(farthest + skin / 2),
                                                 types,
                                                 state.status.scale,
                                                 width,
                                                 tallies.data<UInt64>(),
                                                 shells};
    state.device.kernel(program, "count").queue({shape_for_items(state.device, state.count), bytes_of(arguments)});
    state.device.download(std::as_writable_bytes(std::span(counts)), tallies.data());
    std::vector<double> volumes(shells);
    for (std::size_t first = 0; first < counts.size(); first += shells) {
      for (int shell = 0; shell < shells; ++shell) volumes[shell] += static_cast<double>(counts[first + shell]);
    }
    parallel::sum_each(volumes);
    for (double& volume : volumes) volume *= state.volume() / std::max(pairs(), 1.0);
    return volumes;
  };
  const auto values = [=, dimensions = all.box->dimensions](const std::vector<double>& means, int shell) {
    const auto ball = [&](int radius) {
      return std::numbers::pi * (dimensions == 3 ? 4.0 / 3 : 1) * std::pow(radius * width, dimensions);
    };
    return std::vector{means[shell] / (ball(shell + 1) - ball(shell))};
  };
  return {{"r", "g"}, shells,   measure, [=](int shell) { return std::vector{(shell + 0.5) * width}; },
          values,     {program}};
}

}  // namespace sim::particles
