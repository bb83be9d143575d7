#include "lattice/halos.hpp"

namespace sim::lattice {
namespace {

// Consecutive cells along an axis, all from one block.
struct Segment {
  int block;
  int source;
  int destination;
  int length;
};

std::vector<Segment> segments_along(const Grid& grid, const FieldRange& cells, int axis) {
  const std::vector<double>& cuts = grid.blocks.cuts.at(axis);
  const int end = cells.first[axis] + cells.extent[axis];
  std::vector<Segment> segments;
  for (int at = cells.first[axis]; at < end; at += segments.back().length) {
    const int source = wrap(at, grid.size[axis]);
    const auto above = std::ranges::upper_bound(cuts, source);
    segments.push_back({static_cast<int>(above - cuts.begin()) - 1, source, at,
                        std::min(static_cast<int>(*above) - source, end - at)});
  }
  return segments;
}

// Calls visit(owner, its cells, the same cells as `rank` holds them) for each box of that rank's halo.
template <class Visit>
void for_each_halo_box(const Grid& grid, int layers, int rank, Visit visit) {
  const FieldRange near = grid.near_cells(layers, rank);
  for (const Segment& z : segments_along(grid, near, 2)) {
    for (const Segment& y : segments_along(grid, near, 1)) {
      for (const Segment& x : segments_along(grid, near, 0)) {
        const Cell extent{x.length, y.length, z.length};
        const Cell destination{x.destination, y.destination, z.destination};
        if (contains(grid.own_cells(rank), destination)) continue;
        visit(grid.blocks.rank_at({x.block, y.block, z.block}),
              FieldRange{{x.source, y.source, z.source}, extent, 0, 1}, FieldRange{destination, extent, 0, 1});
      }
    }
  }
}

std::size_t bytes_in(const std::vector<FieldRange>& boxes, const CellArray& array) {
  std::size_t cells = 0;
  for (const FieldRange& box : boxes) cells += box.count();
  return cells * array.components * array.element_bytes;
}

}  // namespace

std::map<int, Neighbour> find_neighbours(const Grid& grid, int layers) {
  std::map<int, Neighbour> neighbours;
  for (int rank = 0; rank < parallel::size(); ++rank) {
    for_each_halo_box(grid, layers, rank, [&](int owner, const FieldRange& source, const FieldRange& destination) {
      if (owner == parallel::rank()) neighbours[rank].sent.push_back(source);
      if (rank == parallel::rank()) neighbours[owner].received.push_back(destination);
    });
  }
  return neighbours;
}

CellArray CellArray::over(const FieldRange& cells, void* start, int components, std::size_t element_bytes,
                          Int64 component_stride) {
  const Int64 cell = component_stride == 1 ? components : 1;
  FieldView view{.stride = {cell, cell * cells.extent[0], cell * cells.extent[0] * cells.extent[1]},
                 .component_stride = component_stride};
  view.origin = static_cast<std::byte*>(start) - view.offset(cells.first) * static_cast<Int64>(element_bytes);
  return {view, components, element_bytes};
}

void Halos::send(const CellArray& array, int layers) {
  if (!parallel::is_split()) return;
  Passage& passage = passage_for(array, layers);
  passage.exchange.start([&] { copy(passage.out, array, Packing::pack); });
}

void Halos::receive(const CellArray& array, int layers) {
  if (!parallel::is_split()) return;
  Passage& passage = passage_for(array, layers);
  passage.exchange.finish([&] { copy(passage.in, array, Packing::unpack); });
}

void Halos::fold(const CellArray& array, int layers) {
  if (!parallel::is_split()) return;
  Passage& passage = passage_for(array, layers, true);
  passage.exchange.start([&] { copy(passage.out, array, Packing::take); });
  passage.exchange.finish([&] { copy(passage.in, array, Packing::add); });
}

Halos::Passage& Halos::passage_for(const CellArray& array, int layers, bool folds) {
  const std::array<Int64, 7> key{layers,
                                 folds ? 1 : 0,
                                 array.components,
                                 static_cast<Int64>(array.element_bytes),
                                 array.view.stride[1],
                                 array.view.stride[2],
                                 array.view.component_stride};
  if (const auto known = passages_.find(key); known != passages_.end()) return known->second;

  copy_ = device_.kernel(program_, "halo");
  Passage passage{parallel::Exchange(device_)};
  std::vector<parallel::Route> routes;
  std::vector<std::vector<FieldRange>> sent;
  std::vector<std::vector<FieldRange>> received;
  for (auto& [rank, neighbour] : find_neighbours(grid_, layers)) {
    if (folds) std::swap(neighbour.sent, neighbour.received);
    routes.push_back({rank, rank, bytes_in(neighbour.sent, array), bytes_in(neighbour.received, array)});
    sent.push_back(neighbour.sent);
    received.push_back(neighbour.received);
  }
  passage.exchange.plan(routes);
  std::vector<std::byte*> outgoing;
  std::vector<std::byte*> incoming;
  for (std::size_t route = 0; route < routes.size(); ++route) {
    outgoing.push_back(passage.exchange.outgoing(route));
    incoming.push_back(passage.exchange.incoming(route));
  }
  passage.out = lay_out(array, sent, outgoing);
  passage.in = lay_out(array, received, incoming);
  return passages_.emplace(key, std::move(passage)).first->second;
}

Halos::Side Halos::lay_out(const CellArray& array, const std::vector<std::vector<FieldRange>>& boxes,
                           const std::vector<std::byte*>& parcels) const {
  const FieldView& view = array.view;
  const auto words = static_cast<Int64>(array.element_bytes / sizeof(UInt32));
  Side side{.arguments = {.parcel = reinterpret_cast<UInt32*>(parcels.front()),
                          .strides = {view.stride[1] * words, view.stride[2] * words, view.component_stride * words}}};
  std::vector<PackedBox> packed;
  for (std::size_t route = 0; route < boxes.size(); ++route) {
    Int64 in_parcel = reinterpret_cast<UInt32*>(parcels[route]) - side.arguments.parcel;
    for (const FieldRange& box : boxes[route]) {
      packed.push_back({side.arguments.words, in_parcel, view.offset(box.first) * words,
                        static_cast<UInt32>(box.extent[0] * view.stride[0] * words), static_cast<UInt32>(box.extent[1]),
                        static_cast<UInt32>(box.extent[2])});
      side.arguments.words += box.count() * array.components * words;
      in_parcel += box.count() * array.components * words;
    }
  }
  side.packed = device_.allocate(packed.size() * sizeof(PackedBox));
  device_.upload(side.packed.data(), std::as_bytes(std::span(packed)));
  side.arguments.boxes = side.packed.data<PackedBox>();
  side.arguments.count = static_cast<int>(packed.size());
  return side;
}

void Halos::copy(const Side& side, const CellArray& array, Packing packing) const {
  PackingArguments arguments = side.arguments;
  arguments.packing = packing;
  arguments.field = static_cast<UInt32*>(array.view.origin);
  LaunchShape shape = device_.shape_for(arguments.words);
  // A core streams through one long run faster than through many short ones.
  if (device_.target().backend == Backend::cpu)
    shape.threads = static_cast<int>(divide_up(arguments.words, shape.blocks));
  copy_.queue({shape, bytes_of(arguments)});
}

}  // namespace sim::lattice
