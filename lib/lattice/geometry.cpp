#include "lattice/geometry.hpp"

#include <fmt/core.h>

#include "core/log.hpp"

namespace sim::lattice {

Geometry::Geometry(Device& device, const Grid& grid, const Physics& physics, int directions)
    : device_(device),
      grid_(grid),
      mask_shape_{.size = grid.size, .element_bytes = 1, .ghosts = grid.ghosts(1)},
      word_shape_(grid.word_shape()) {
  Expression number = 0;
  for (std::size_t i = 0; i < physics.masks.size(); ++i) {
    number = Expression::call("if", {physics.masks[i].where, static_cast<double>(i + 1), number});
  }
  const std::string function = emitter_.function("mask", {number});
  program_ = {.name = "geometry",
              .headers = {"core/kernels/random.hpp", "lattice/kernels/geometry.hpp"},
              .code = fmt::format("struct Shapes {{\n  static constexpr int number_count = {};\n{}}};\n",
                                  emitter_.count(), function),
              .entries = {{"paint", "lattice::Paint<Shapes>"},
                          {"census", fmt::format("lattice::TakeCensus<{}>", grid.dimensions())},
                          {"words", fmt::format("lattice::WriteWords<lattice::Stencil<{}, {}>>", grid.dimensions(),
                                                directions)}}};
}

double Geometry::memory() const { return static_cast<double>(mask_shape_.bytes() + word_shape_.bytes()); }

int Geometry::narrowest_gap(const Model& model) {
  if (!model.physics().masks.empty()) paint(model);
  for (int axis = 0; axis < grid_.dimensions(); ++axis) {
    if (!grid_.box.periodic.at(axis)) narrowest_gap_ = std::min(narrowest_gap_, grid_.size[axis]);
  }
  return narrowest_gap_;
}

void Geometry::paint(const Model& model) {
  if (fluid_cells_ > 0) return;
  masks_ = Field(device_, mask_shape_);
  run("paint", model, mask_shape_.with_ghosts());
  const Buffer counts = device_.allocate(sizeof(Census));
  run("census", model, mask_shape_.interior(), counts.data<Census>());
  Census census{};
  device_.download(std::as_writable_bytes(std::span(&census, 1)), counts.data());

  narrowest_gap_ = widest_gap_measured - static_cast<int>(census.narrowness);
  fluid_cells_ = static_cast<Int64>(census.cells[0]);
  const std::vector<Mask>& masks = model.physics().masks;
  for (int i = 0; i < std::ssize(masks); ++i) {
    const auto cells = static_cast<Int64>(census.cells[i + 1]);
    if (masks[i].fluid) fluid_cells_ += cells;
    if (cells > 0) continue;
    log::warning(InputError(masks[i].position,
                            fmt::format("the mask '{}' covers no cell's centre, so it has no effect", masks[i].name))
                     .what());
  }
  if (fluid_cells_ == 0)
    throw InputError(masks.back().position, "walls cover every cell; a wall's 'where' must hold inside the solid only");
}

void Geometry::write_words(const Model& model) {
  paint(model);
  if (words().origin == nullptr) words_ = Field(device_, word_shape_);
  run("words", model, word_shape_.with_ghosts());
}

void Geometry::run(const char* kernel, const Model& model, const FieldRange& cells, Census* census) {
  const GeometryArguments arguments{masks(),
                                    words(),
                                    cells,
                                    grid_.extent(),
                                    census,
                                    model.dynamics_of_masks(),
                                    static_cast<int>(model.physics().fluids.size()),
                                    model.moving_faces()};
  Launch launch{device_.shape_for(cells.count()), bytes_of(arguments), {}};
  emitter_.append_numbers<double>(launch.numbers, 0);
  device_.kernel(program_, kernel).run(std::move(launch));
}

}  // namespace sim::lattice
