#pragma once

#include <map>

#include "lattice/grid.hpp"
#include "lattice/kernels/packed_boxes.hpp"
#include "parallel/exchange.hpp"

namespace sim::lattice {

// The boxes of cells that pass to and from one rank, in the order that both take them.
struct Neighbour {
  std::vector<FieldRange> sent;
  std::vector<FieldRange> received;
};

// By rank. A halo may reach past a thin block, and so even round to this rank's own.
std::map<int, Neighbour> find_neighbours(const Grid& grid, int layers);

// Numbers for a rank's cells and for a halo around them.
struct CellArray {
  FieldView view;
  int components;
  std::size_t element_bytes;

  // Of cells with no padding between them. Their components lie together if `component_stride` is 1.
  static CellArray over(const FieldRange& cells, void* start, int components, std::size_t element_bytes,
                        Int64 component_stride);
  static CellArray of(const Field& field) {
    return {field.view(), field.shape().components, field.shape().element_bytes};
  }
};

// Brings layers of other ranks' cells up to date. All ranks call it together, and for one alone it does nothing.
class Halos {
 public:
  // The program has CopyBoxes, as "halo".
  Halos(Device& device, Grid grid, Program program)
      : device_(device), grid_(std::move(grid)), program_(std::move(program)) {}

  void refresh(const CellArray& array, int layers);
  // The kernels that `meanwhile` queues run while the cells travel.
  void refresh(Field& field, int layers, const std::function<void()>& meanwhile);
  // The other way: adds the halo's 8-byte integers to the cells that it stands for, and leaves zeros.
  void fold(const CellArray& array, int layers);

 private:
  struct Side {
    Buffer packed;
    PackingArguments arguments{};
  };

  struct Passage {
    parallel::Exchange exchange;
    Side out;
    Side in;
    std::map<int, Neighbour> faces;  // that need no packing
  };

  enum class Way { packed, partly_packed, folded };

  Passage& passage_for(const CellArray& array, int layers, Way way);
  [[nodiscard]] Side lay_out(const CellArray& array, const std::vector<std::vector<FieldRange>>& boxes,
                             const std::vector<std::byte*>& parcels) const;
  void copy(const Side& side, const CellArray& array, Packing packing) const;

  Device& device_;
  Grid grid_;
  Program program_;
  Kernel copy_;
  std::map<std::array<Int64, 7>, Passage> passages_;  // by all that their layout depends on
};

}  // namespace sim::lattice
