#include <cmath>
#include <memory>

#include "lattice/archive.hpp"
#include "report/film.hpp"
#include "scenario/box.hpp"

namespace sim::report {
namespace {

using lattice::Archive;

// By the number that the field `mask` holds.
std::vector<bool> find_solids(const scenario::Node& scenario) {
  std::vector is_solid{false};
  const scenario::Node* lattice = scenario.find("lattice");
  const scenario::Node* masks = lattice != nullptr ? lattice->find("masks") : nullptr;
  if (masks == nullptr) return is_solid;
  for (const scenario::Node& mask : masks->children) {
    const scenario::Node* type = mask.find("type");
    is_solid.push_back(type == nullptr || (type->text != "fluid" && type->text != "porous"));
  }
  return is_solid;
}

Archive::Slice middle_slice(const Archive& archive) {
  const int axis = std::ranges::min({1, 2, 0}, {}, [&](int one) { return archive.size.at(one); });
  return {archive.size[2] == 1 ? 2 : axis, archive.size[2] == 1 ? 0 : archive.size.at(axis) / 2};
}

class SliceView {
 public:
  SliceView(const std::filesystem::path& file, const scenario::Node& scenario, const std::string& slice)
      : archive(file),
        slice_(slice.empty() ? middle_slice(archive) : archive.find_slice(slice)),
        across_(slice_.axis == 0 ? 1 : 0),
        up_(slice_.axis == 2 ? 1 : 2),
        is_solid_(find_solids(scenario)) {}

  [[nodiscard]] std::vector<double> values(const std::string& field, std::size_t frame) const {
    std::vector<double> all = archive.read(field, frame, slice_);
    const std::size_t count = archive.size.at(across_) * archive.size.at(up_);
    for (std::size_t i = 0; i < count && all.size() > count; ++i)
      all[i] = std::hypot(all[3 * i], all[3 * i + 1], all[3 * i + 2]);
    all.resize(count);
    if (field == "mask" || !archive.has("mask")) return all;
    const std::vector<double> masks = archive.read("mask", frame, slice_);
    for (std::size_t i = 0; i < count; ++i) {
      const auto mask = static_cast<std::size_t>(masks[i]);
      if (mask < is_solid_.size() && is_solid_[mask]) all[i] = std::nan("");
    }
    return all;
  }

  [[nodiscard]] ColourScale scale(const std::string& field) const {
    std::vector<double> samples;
    for (const std::size_t frame : spread_over(archive.times.size(), 8)) {
      const std::vector<double> all = values(field, frame);
      for (const std::size_t i : spread_over(all.size(), 50'000)) samples.push_back(all[i]);
    }
    return ColourScale(std::move(samples));
  }

  [[nodiscard]] Picture draw(const std::string& field, std::size_t frame, const ColourScale& colour_of) const {
    constexpr double least_pixels = 600;
    constexpr double most_pixels = 2048;
    const std::size_t columns = archive.size.at(across_);
    const std::size_t rows = archive.size.at(up_);
    const auto longest = static_cast<double>(std::max(columns, rows));
    const double zoom = std::min(std::ceil(least_pixels / longest), most_pixels / longest);
    Picture picture(static_cast<int>(std::ceil(columns * zoom)), static_cast<int>(std::ceil(rows * zoom)));
    const std::vector<double> all = values(field, frame);
    for (int y = 0; y < picture.height; ++y) {
      for (int x = 0; x < picture.width; ++x)
        picture.at(x, y) = colour_of(all[y * rows / picture.height * columns + x * columns / picture.width]);
    }
    return picture;
  }

  [[nodiscard]] std::string caption() const {
    const auto range = [&](int axis) {
      const double start = archive.centre(axis, 0) - archive.spacing / 2;
      return fmt::format("{} from {:.6g} to {:.6g}", scenario::axis_names.at(axis),
                         std::abs(start) < 1e-9 * archive.spacing ? 0 : start,
                         start + archive.spacing * archive.size.at(axis));
    };
    const std::string place = fmt::format(", at {} = {:.6g}", scenario::axis_names.at(slice_.axis),
                                          archive.centre(slice_.axis, slice_.layer));
    return fmt::format("{} across, {} up{}", range(across_), range(up_),
                       slice_.axis == 2 && archive.size[2] == 1 && archive.centre(2, 0) == 0 ? "" : place);
  }

  Archive archive;

 private:
  Archive::Slice slice_;
  int across_;
  int up_;
  std::vector<bool> is_solid_;
};

}  // namespace

std::vector<Film> lattice_films(const std::filesystem::path& file, const scenario::Node& scenario,
                                const SliceRequest& request) {
  const auto view = std::make_shared<SliceView>(file, scenario, request.slice);
  view->archive.select_fields(request.fields);
  std::vector<std::string> fields = view->archive.fields;
  if (request.fields.empty() && fields.size() > 1) std::erase(fields, "mask");
  std::ranges::stable_partition(fields, [](const std::string& name) { return name == "velocity"; });
  std::vector<Film> films;
  for (const std::string& field : fields) {
    const ColourScale scale = view->scale(field);
    films.push_back({field, (view->archive.components(field) > 1 ? "its magnitude; " : "") + view->caption(),
                     view->archive.times, [=](std::size_t frame) { return view->draw(field, frame, scale); }, scale});
  }
  return films;
}

}  // namespace sim::report
