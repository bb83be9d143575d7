#include "lattice/sparse_halo.hpp"

#include "lattice/halos.hpp"

namespace sim::lattice {

SparseHalo::SparseHalo(Device& device, const Program& program, const Model& model, const Geometry& geometry,
                       const SparseArguments& items)
    : device_(&device),
      exchange_(device),
      pack_(device.kernel(program, "pack")),
      unpack_(device.kernel(program, "unpack")) {
  const std::map<int, Neighbour> neighbours = find_neighbours(model.method().grid, 1);
  // Returns the bytes of each route.
  const auto gather = [&](Items& side, std::vector<FieldRange> Neighbour::* boxes) {
    // Routes are padded with item 0, so that no gaps lie between them.
    constexpr Int64 alignment = 4;
    std::vector<std::pair<CellList, Int64>> lists;
    std::vector<std::size_t> bytes;
    for (const auto& [rank, neighbour] : neighbours) {
      const Int64 before = side.count;
      for (const FieldRange& box : neighbour.*boxes)
        side.count += lists.emplace_back(geometry.list(model, box, Wanted::sending), side.count).first.count;
      side.count = round_up(side.count, alignment);
      bytes.push_back((side.count - before) * model.method().channels() * model.method().real_bytes());
    }
    side.numbers = device.allocate(side.count * sizeof(int));
    for (const auto& [list, first] : lists) {
      const ParcelArguments arguments{items, list.cells.data<Cell>(), side.numbers.data<int>() + first, list.count};
      device.kernel(program, "look_up").run({device.shape_for(list.count), bytes_of(arguments)});
    }
    return bytes;
  };
  const std::vector<std::size_t> sent = gather(sent_, &Neighbour::sent);
  const std::vector<std::size_t> received = gather(received_, &Neighbour::received);
  std::vector<parallel::Route> routes;
  for (const auto& [rank, neighbour] : neighbours)
    routes.push_back({rank, rank, sent[routes.size()], received[routes.size()]});
  exchange_.plan(routes);
}

SparseArguments SparseHalo::only_sent(SparseArguments step) const {
  step.chosen = sent_.numbers.data<int>();
  step.chosen_count = sent_.count;
  return step;
}

void SparseHalo::send(const SparseArguments& step) {
  exchange_.start([&] { copy(pack_, step, sent_, exchange_.outgoing(0)); });
}

void SparseHalo::receive(const SparseArguments& step) {
  exchange_.finish([&] { copy(unpack_, step, received_, exchange_.incoming(0)); });
}

void SparseHalo::copy(const Kernel& kernel, const SparseArguments& step, const Items& items, void* parcel) const {
  const ParcelArguments arguments{
      .all = step, .items = items.numbers.data<int>(), .count = items.count, .parcel = parcel};
  kernel.queue({device_->shape_for(items.count), bytes_of(arguments)});
}

}  // namespace sim::lattice
