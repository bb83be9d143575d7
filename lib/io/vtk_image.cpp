#include "io/vtk_image.hpp"

#include <algorithm>

namespace sim::io {
namespace {

const std::string main_group = "VTKHDF";
const std::string flat_group = "flat";

Series field_series(const std::string& group, const Image& image, const Image::Field& field,
                    const std::vector<int>& axes) {
  Series series{group + "/PointData/" + field.name, field.type, {}};
  for (const int axis : axes) series.row.insert(series.row.begin(), image.points.at(axis));
  if (field.components > 1) series.row.push_back(field.components);
  return series;
}

Series time_series(const std::string& group) { return {group + "/Steps/Values", Type::float64, {}}; }

// `axes` are the box's axes in the order that the image counts them.
void describe_image(Hdf5File& file, const std::string& group, const Image& image, const std::vector<int>& axes,
                    std::size_t frames) {
  std::vector<std::int64_t> extent(6);
  std::vector<double> direction(9);
  for (int i = 0; i < 3; ++i) {
    extent[2 * i + 1] = static_cast<std::int64_t>(image.points.at(axes[i])) - 1;
    direction[3 * axes[i] + i] = 1;
  }
  file.set_attribute(group, "Version", std::vector<std::int64_t>{2, 0});
  file.set_attribute(group, "Type", "ImageData");
  file.set_attribute(group, "WholeExtent", extent);
  file.set_attribute(group, "Origin", std::vector(image.origin.begin(), image.origin.end()));
  file.set_attribute(group, "Spacing", std::vector(3, image.spacing));
  file.set_attribute(group, "Direction", direction);
  file.set_attribute(group + "/Steps", "NSteps", static_cast<std::int64_t>(frames));
}

// VTK's reader wants no dimension for an axis with one point, while arrays in the main group always have all three.
// So a flat image is shown a second time, at no cost in space.
void describe_flat_view(Hdf5File& file, const Image& image, std::size_t frames) {
  std::vector<int> axes{0, 1, 2};
  const auto is_flat = [&](int axis) { return image.points.at(axis) == 1; };
  std::ranges::sort(axes, {}, [&](int axis) { return std::pair(is_flat(axis), axis); });
  const std::vector<int> long_axes(axes.begin(), std::find_if(axes.begin() + 1, axes.end(), is_flat));
  const auto show = [&](const Series& view, const Series& source) {
    file.add_virtual_dataset(view.path, view.type, view.shape(frames),
                             {{".", source.path, source.shape(frames), frames}});
  };
  for (const Image::Field& field : image.fields) {
    show(field_series(flat_group, image, field, long_axes), field_series(main_group, image, field, {0, 1, 2}));
  }
  show(time_series(flat_group), time_series(main_group));
  describe_image(file, flat_group, image, axes, frames);
}

}  // namespace

FrameFormat vtk_image_format(const std::string& stem, const Image& image) {
  const bool is_flat = std::ranges::min(image.points) == 1;
  FrameFormat format{
      .file_name = stem + ".vtkhdf", .view_name = is_flat ? stem + "_2d.vtkhdf" : "", .view_group = flat_group};
  for (const Image::Field& field : image.fields)
    format.series.push_back(field_series(main_group, image, field, {0, 1, 2}));
  format.series.push_back(time_series(main_group));
  format.series.push_back({"step", Type::int64, {}});
  format.describe = [image, is_flat](Hdf5File& file, std::size_t frames) {
    describe_image(file, main_group, image, {0, 1, 2}, frames);
    if (is_flat) describe_flat_view(file, image, frames);
  };
  return format;
}

}  // namespace sim::io
