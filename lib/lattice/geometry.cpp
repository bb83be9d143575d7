#include "lattice/geometry.hpp"

#include <fmt/core.h>

#include <numeric>

#include "core/log.hpp"
#include "lattice/halos.hpp"
#include "lattice/kernels/words.hpp"

namespace sim::lattice {
namespace {

Passages passages_of(const Census& census, const std::vector<Mask>& masks) {
  Passages passages{widest_gap_measured - static_cast<int>(census.narrowness),
                    widest_gap_measured - static_cast<int>(census.thinness), static_cast<double>(census.masks[0].cells),
                    static_cast<double>(census.wetted_faces)};
  for (int i = 0; i < std::ssize(masks); ++i)
    passages.fluid_cells += masks[i].fluid ? static_cast<double>(census.masks[i + 1].cells) : 0;
  return passages;
}

Census census_of_all_ranks(const Census& own) {
  std::vector<UInt64> words = parallel::from_bytes<UInt64>(bytes_of(own));
  parallel::sum_each(words);
  Census all = parallel::from_bytes<Census>(std::as_bytes(std::span(words))).front();
  all.narrowness = parallel::max(own.narrowness);
  all.thinness = parallel::max(own.thinness);
  return all;
}

}  // namespace

Geometry::Geometry(Device& device, const Grid& grid, const Physics& physics, int directions)
    : device_(device),
      grid_(grid),
      mask_shape_(grid.shape(1, grid.margin(mask_layers, 1))),
      word_shape_(grid.word_shape()),
      volumes_(device),
      passages_{.fluid_cells = static_cast<double>(grid.cells())},
      own_passages_{.fluid_cells = static_cast<double>(grid.own_cells().count())} {
  Expression number = 0;
  int files = 0;
  for (std::size_t i = 0; i < physics.masks.size(); ++i) {
    number = Expression::call("if", {physics.masks[i].where, static_cast<double>(i + 1), number});
    files += physics.masks[i].file ? 1 : 0;
  }
  const std::string function = emitter_.function("mask", {number});
  program_ = {
      .name = "geometry",
      .headers = {"core/kernels/random.hpp", "lattice/kernels/packed_boxes.hpp", "lattice/kernels/words.hpp"},
      .code = fmt::format("using Stencil = lattice::Stencil<{}, {}>;\n"
                          "struct Shapes {{\n  static constexpr int number_count = {}, volume_count = {};\n{}}};\n",
                          grid.dimensions(), directions, emitter_.count(), files, function),
      .entries = {{"paint", "lattice::Paint<Shapes>"},
                  {"census", fmt::format("lattice::TakeCensus<{}>", grid.dimensions())},
                  {"words", "lattice::WriteWords<Stencil>"},
                  {"list", "lattice::ListCells<Stencil>"},
                  {"links", "lattice::WriteLinks<Stencil, Shapes>"},
                  {"images", "lattice::CopyImages"},
                  {"runs", "lattice::MeasureRuns"},
                  {"halo", "lattice::CopyBoxes"}}};
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const bool has_wall = physics.faces.at(2 * axis).kind == Boundary::Kind::wall ||
                          physics.faces.at(2 * axis + 1).kind == Boundary::Kind::wall;
    if (!grid.box.periodic.at(axis) && has_wall)
      passages_.narrowest_gap = std::min(passages_.narrowest_gap, grid.size[axis]);
  }
}

double Geometry::memory(const Model& model) const {
  const double linked_cells = model.has_links() ? 1.5 * own_passages_.wetted_faces : 0;
  return static_cast<double>(mask_shape_.bytes() + word_shape_.bytes()) + volumes_.memory() +
         linked_cells * sizeof(Links);
}

void Geometry::survey(const Model& model) {
  const std::vector<Mask>& masks = model.physics().masks;
  if (masks.empty()) return;
  for (const Mask& mask : masks) {
    if (mask.file) volumes_.add(mask, grid_, model.method().directions);
  }
  paint(model);
  const Buffer counts = device_.allocate(sizeof(Census));
  GeometryArguments counting = arguments(model, mask_shape_.interior());
  counting.census = counts.data<Census>();
  const Field runs = measure_runs(model);
  counting.runs = runs.view();
  // Each thread reports what it has counted, so there must not be one for each cell.
  constexpr Int64 most_counters = 1 << 18;
  run("census", counting, std::min(counting.cells.count(), most_counters));
  device_.download(std::as_writable_bytes(std::span(&census_, 1)), counts.data());
  own_passages_ = passages_of(census_, masks);
  census_ = census_of_all_ranks(census_);
  judge_census(masks);
}

Field Geometry::measure_runs(const Model& model) const {
  if (!parallel::is_split()) return {};
  Field runs(device_, grid_.shape(sizeof(Runs), grid_.margin(1)));
  GeometryArguments measuring = arguments(model, grid_.own_cells());
  measuring.runs = runs.view();
  int passes = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (grid_.is_cut(axis))
      passes = std::max(passes, divide_up(widest_gap_measured, grid_.size[axis] / grid_.blocks.blocks(axis)));
  }
  Halos halos(device_, grid_, program_);
  for (int pass = 0; pass < passes; ++pass) {
    run("runs", measuring, measuring.cells.count());
    halos.refresh(CellArray::of(runs), 1);
  }
  device_.await();
  return runs;
}

void Geometry::judge_census(const std::vector<Mask>& masks) {
  const int between_faces = passages_.narrowest_gap;
  passages_ = passages_of(census_, masks);
  passages_.narrowest_gap = std::min(passages_.narrowest_gap, between_faces);
  for (int i = 0; i < std::ssize(masks); ++i) {
    const Census::OfMask& counted = census_.masks[i + 1];
    if (counted.in_steps > 0) {
      throw InputError(
          masks[i].position,
          fmt::format("the slip mask '{}' is curved or slanted, or has an inner corner, and would drag on the flow. "
                      "Use flat slip masks along the axes, slip faces of the box, or a wall.",
                      masks[i].name));
    }
    if (counted.cells > 0) continue;
    log::warning(InputError(masks[i].position,
                            fmt::format("the mask '{}' covers no cell's centre, so it has no effect", masks[i].name))
                     .what());
  }
  if (passages_.fluid_cells == 0)
    throw InputError(masks.back().position, "walls cover every cell; a wall's 'where' must hold inside the solid only");
}

void Geometry::paint(const Model& model) {
  masks_ = Field(device_, mask_shape_);
  run("paint", arguments(model, mask_shape_.with_ghosts()), mask_shape_.with_ghosts().count());
}

void Geometry::write_words(const Model& model) {
  if (masks().origin == nullptr) paint(model);
  if (words().origin == nullptr) words_ = Field(device_, word_shape_);
  GeometryArguments writing = arguments(model, word_shape_.with_ghosts());
  run("words", writing, writing.cells.count());
  if (!model.has_links()) return;

  const CellList linked = list(model, grid_.near_cells(most_fused_steps), Wanted::linked);
  if (linked.count > word::most_links) {
    throw InputError(
        fmt::format("{} cells lie beside curved walls, and the most is {}; set 'staircase: true' on the largest mask",
                    linked.count, word::most_links));
  }
  links_ = device_.allocate((linked.count + 1) * sizeof(Links));
  writing.links = links_.data<Links>();
  writing.listed = linked.cells.data<Cell>();
  writing.listed_count = linked.count;
  run("links", writing, std::max<Int64>(linked.count, 1));
  run("images", writing, writing.cells.count());
}

CellList Geometry::list(const Model& model, const FieldRange& cells, Wanted wanted, int mask) const {
  std::vector<Int64> rows(cells.count() / cells.extent[0]);
  const Buffer on_device = device_.allocate(rows.size() * sizeof(Int64));
  ListArguments listing{arguments(model, cells), wanted, mask, on_device.data<Int64>()};
  run("list", listing, std::ssize(rows));
  device_.download(std::as_writable_bytes(std::span(rows)), on_device.data());

  const Int64 count = std::reduce(rows.begin(), rows.end());
  CellList found{device_.allocate(std::max<Int64>(count, 1) * sizeof(Cell)), count};
  std::exclusive_scan(rows.begin(), rows.end(), rows.begin(), Int64{0});
  device_.upload(on_device.data(), std::as_bytes(std::span(rows)));
  listing.list = found.cells.data<Cell>();
  run("list", listing, std::ssize(rows));
  return found;
}

double Geometry::centroid(int mask, int axis) const {
  const Census::OfMask& counted = census_.masks[mask];
  return 0.5 + static_cast<double>(counted.index_sums[axis]) / static_cast<double>(std::max<UInt64>(counted.cells, 1));
}

GeometryArguments Geometry::arguments(const Model& model, const FieldRange& cells) const {
  const Physics& physics = model.physics();
  GeometryArguments all{.masks = masks(),
                        .words = words(),
                        .cells = cells,
                        .extent = grid_.extent(),
                        .dynamics = model.dynamics_of_masks(),
                        .fluids = static_cast<int>(physics.fluids.size()),
                        .active_faces = model.active_faces(),
                        .mirror_faces = model.mirror_faces(),
                        .volumes = volumes_.table()};
  all.mask_surfaces[0] = Surface::fluid;
  all.mask_surfaces[outside_mask] = Surface::staircase;
  for (int i = 0; i < std::ssize(physics.masks); ++i) all.mask_surfaces[i + 1] = surface_of(physics.masks[i]);
  for (int face = 0; face < 6; ++face) all.face_surfaces[face] = surface_of(physics.faces.at(face));
  return all;
}

template <class Arguments>
void Geometry::run(const char* kernel, const Arguments& arguments, Int64 items) const {
  Launch launch{device_.shape_for(items), bytes_of(arguments), {}};
  emitter_.append_numbers<double>(launch.numbers, 0);
  device_.kernel(program_, kernel).run(std::move(launch));
}

}  // namespace sim::lattice
