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

// With only the boxes for which is_wanted(owner, receiver, source, destination).
template <class Test>
std::map<int, Neighbour> find_neighbours(const Grid& grid, int layers, Test is_wanted) {
  std::map<int, Neighbour> neighbours;
  for (int rank = 0; rank < parallel::size(); ++rank) {
    for_each_halo_box(grid, layers, rank, [&](int owner, const FieldRange& source, const FieldRange& destination) {
      if (owner != parallel::rank() && rank != parallel::rank()) return;
      // Each has an entry, even if it stays empty.
      Neighbour& other = neighbours[owner == parallel::rank() ? rank : owner];
      if (!is_wanted(owner, rank, source, destination)) return;
      if (owner == parallel::rank()) other.sent.push_back(source);
      if (rank == parallel::rank()) other.received.push_back(destination);
    });
  }
  return neighbours;
}

// Whether a box is a large face across the last axis. Each component of that is one stretch of memory, laid out alike
// on both ranks. The ghosts within the stretch belong to other boxes, which are unpacked after it has come.
bool is_large_face(const Grid& grid, int owner, int receiver, const FieldRange& source, const FieldRange& destination) {
  constexpr Int64 fewest_cells = 4096;
  const FieldRange own = grid.own_cells(receiver);
  bool is_face = owner != receiver && source.count() >= fewest_cells;
  for (int axis = 0; axis < grid.dimensions() - 1; ++axis) {
    is_face &= source.first[axis] == own.first[axis] && destination.first[axis] == own.first[axis] &&
               source.extent[axis] == own.extent[axis];
  }
  return is_face;
}

void add_stretches(std::vector<parallel::Message>& messages, int rank, const std::vector<FieldRange>& faces,
                   const CellArray& array) {
  const FieldView& view = array.view;
  const auto bytes = static_cast<Int64>(array.element_bytes);
  for (const FieldRange& face : faces) {
    const Int64 length = view.offset(shifted(face.extent, {-1, -1, -1})) + view.stride[0];
    for (int k = 0; k < array.components; k += static_cast<int>(view.stride[0])) {
      std::byte* first =
          static_cast<std::byte*>(view.origin) + (view.offset(face.first) + k * view.component_stride) * bytes;
      messages.push_back({rank, {first, static_cast<std::size_t>(length * bytes)}});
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
  return find_neighbours(grid, layers, [](int, int, const FieldRange&, const FieldRange&) { return true; });
}

CellArray CellArray::over(const FieldRange& cells, void* start, int components, std::size_t element_bytes,
                          Int64 component_stride) {
  const Int64 cell = component_stride == 1 ? components : 1;
  FieldView view{.stride = {cell, cell * cells.extent[0], cell * cells.extent[0] * cells.extent[1]},
                 .component_stride = component_stride};
  view.origin = static_cast<std::byte*>(start) - view.offset(cells.first) * static_cast<Int64>(element_bytes);
  return {view, components, element_bytes};
}

void Halos::refresh(const CellArray& array, int layers) {
  if (!parallel::is_split()) return;
  Passage& passage = passage_for(array, layers, Way::packed);
  passage.exchange.start([&] { copy(passage.out, array, Packing::pack); });
  passage.exchange.finish([&] { copy(passage.in, array, Packing::unpack); });
}

void Halos::refresh(Field& field, int layers, const std::function<void()>& meanwhile) {
  if (!parallel::is_split()) return meanwhile();
  const CellArray array = CellArray::of(field);
  Passage& passage =
      passage_for(array, layers, device_.target().backend == Backend::cpu ? Way::partly_packed : Way::packed);
  const auto lent = std::make_shared<Field>(std::move(field));
  parallel::Unpacked unpacked{.owner = lent};
  for (const auto& [rank, faces] : passage.faces) {
    add_stretches(unpacked.sends, rank, faces.sent, array);
    add_stretches(unpacked.receives, rank, faces.received, array);
  }
  passage.exchange.start([&] { copy(passage.out, array, Packing::pack); }, unpacked);
  meanwhile();
  passage.exchange.finish([&] { copy(passage.in, array, Packing::unpack); });
  field = std::move(*lent);
}

void Halos::fold(const CellArray& array, int layers) {
  if (!parallel::is_split()) return;
  Passage& passage = passage_for(array, layers, Way::folded);
  passage.exchange.start([&] { copy(passage.out, array, Packing::take); });
  passage.exchange.finish([&] { copy(passage.in, array, Packing::add); });
}

Halos::Passage& Halos::passage_for(const CellArray& array, int layers, Way way) {
  const std::array<Int64, 7> key{layers,
                                 static_cast<Int64>(way),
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
  const auto goes_unpacked = [&](const auto&... box) {
    return way == Way::partly_packed && is_large_face(grid_, box...);
  };
  passage.faces = find_neighbours(grid_, layers, goes_unpacked);
  for (auto& [rank, neighbour] : find_neighbours(grid_, layers, std::not_fn(goes_unpacked))) {
    if (way == Way::folded) std::swap(neighbour.sent, neighbour.received);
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
