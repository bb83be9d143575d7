#include "lattice/region.hpp"

#include <fmt/core.h>

#include <cmath>
#include <fstream>

#include "core/text.hpp"

namespace sim::lattice {
namespace {

using scenario::Setting;
using Format = ShapeFile::Format;

ShapeFile read_surface(const Setting& mask, const formula::Scope& scope) {
  return {.path = mask["stl"].text(), .placement = io::read_placement(mask, scope)};
}

// By the contents, since the names of such files follow no rule.
Format format_of_voxels(const Setting& mask) {
  std::string start(8, ' ');
  std::ifstream(mask["voxels"].text(), std::ios::binary).read(start.data(), std::ssize(start));
  if (start.starts_with("\x93NUMPY")) return Format::npy;
  if (start.starts_with("\x89PNG")) mask["voxels"].fail("is a PNG; give it as 'image'");
  return start.starts_with("\x89HDF") || mask["dataset"].is_given() ? Format::hdf5 : Format::raw;
}

ShapeFile read_voxels(const Setting& mask, const formula::Scope& scope) {
  ShapeFile file{.path = mask["voxels"].text(), .format = format_of_voxels(mask), .type = mask["dtype"].text()};
  if (file.format != Format::hdf5) mask.reject({"dataset"}, "does not apply to a file that is not HDF5");
  if (mask["dataset"].is_given()) file.dataset = mask["dataset"].text();
  if (file.format != Format::raw) {
    mask.reject({"shape", "dtype"}, "does not apply to a file that records its own");
    return file;
  }
  const std::vector<Setting> lengths = mask["shape"].items();
  if (lengths.size() != 2 && lengths.size() != 3)
    mask["shape"].fail("must give the number of voxels along x, y and z, since the file is neither npy nor HDF5");
  for (std::size_t axis = 0; axis < lengths.size(); ++axis)
    file.shape.at(axis) = lengths[axis].integer(scope, 1, std::numeric_limits<int>::max());
  return file;
}

std::optional<ShapeFile> read_file_settings(const Setting& mask, const formula::Scope& scope) {
  if (!mask["stl"].is_given()) mask.reject({"scale", "rotate", "translate"}, "does not apply without 'stl'");
  if (!mask["voxels"].is_given()) mask.reject({"shape", "dtype", "dataset"}, "does not apply without 'voxels'");
  if (mask["stl"].is_given()) {
    mask.reject({"voxels", "image"}, "needs a mask of its own, apart from 'stl'");
    return read_surface(mask, scope);
  }
  if (mask["voxels"].is_given()) {
    mask.reject({"image"}, "needs a mask of its own, apart from 'voxels'");
    return read_voxels(mask, scope);
  }
  if (mask["image"].is_given()) return ShapeFile{.path = mask["image"].text(), .format = Format::png};
  return std::nullopt;
}

}  // namespace

Mask read_region(const Setting& settings, const Grid& grid, const formula::Scope& at_start, int volume) {
  Mask mask{.name = settings.name(), .position = settings.position(), .file = read_file_settings(settings, at_start)};
  formula::Scope scope(&at_start);
  const Expression value = Expression::variable(fmt::format("element.value[{}]", volume), slot::file_value);
  if (mask.file) scope.define("value", "what the mask's file holds", value);
  if (!mask.file) scope.explain("value", "needs a file: give 'stl', 'voxels' or 'image'");

  if (settings["where"].is_given() || !mask.file) {
    mask.where = settings["where"].condition(scope);
  } else {
    mask.where =
        mask.file->format == Format::png ? Expression::call("<", {value, 128}) : Expression::call(">", {value, 0});
  }
  if (mask.file && !uses_slot(mask.where, slot::file_value))
    settings["where"].fail("must use 'value', or the mask's file would have no effect; as in 'value > 0 and x < 1'");
  if (mask.file && mask.file->format == Format::stl) {
    const std::array<double, slot::file_value + 1> outside{0.5, 0.5, 0.5};
    mask.file->takes_inside = mask.where.evaluate({.variables = outside}) == 0;
  }

  const bool has_surface = !uses_slot(mask.where, slot::draws) && (!mask.file || mask.file->format == Format::stl);
  mask.is_staircase = settings["staircase"].flag() || !has_surface;
  if (settings["centre"].is_given()) mask.centre = io::read_point(settings["centre"], grid.dimensions(), at_start);
  return mask;
}

}  // namespace sim::lattice
