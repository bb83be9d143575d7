#include "report/ensemble_section.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>

#include "io/hdf5_reader.hpp"
#include "io/output_table.hpp"
#include "report/film.hpp"
#include "report/plot.hpp"

namespace sim::report {
namespace {

using io::OutputColumn;

class Systems {
 public:
  Systems(const std::filesystem::path& path, const std::vector<std::string>& axes) {
    std::vector<std::string> wanted{"status", "time", "megno"};
    wanted.append_range(axes);
    for (OutputColumn& column : io::read_output_table(path, wanted)) columns_[column.name] = std::move(column);
  }

  [[nodiscard]] bool has(const std::string& name) const { return columns_.contains(name); }
  [[nodiscard]] const std::vector<double>& operator[](const std::string& name) const {
    return columns_.at(name).numbers;
  }
  [[nodiscard]] const std::vector<std::string>& statuses() const { return columns_.at("status").texts; }

 private:
  std::map<std::string, OutputColumn> columns_;
};

std::vector<std::string> grid_axes(const scenario::Node& scenario) {
  std::vector<std::string> names;
  const scenario::Node* ensemble = scenario.find("ensemble");
  if (const scenario::Node* grid = ensemble != nullptr ? ensemble->find("grid") : nullptr) {
    for (const scenario::Node& axis : grid->children) names.push_back(axis.key);
  }
  return names;
}

void add_statuses(const Element& section, const Systems& systems) {
  std::map<std::string, std::size_t> counts;
  for (const std::string& status : systems.statuses()) ++counts[status];
  std::vector<std::vector<std::string>> rows{{"Status", "Systems"}};
  for (const auto& [status, count] : counts) rows.push_back({status, std::to_string(count)});
  section.add_table(rows);
}

Plot survival(const Systems& systems) {
  const std::vector<double>& times = systems["time"];
  std::vector<double> stops;
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (systems.statuses()[i] != "done") stops.push_back(times[i]);
  }
  std::ranges::sort(stops);
  Curve curve{"", {std::min(0.0, std::ranges::min(times))}, {1}};
  for (std::size_t i = 0; i < stops.size(); ++i) {
    curve.x.insert(curve.x.end(), 2, stops[i]);
    curve.y.insert(curve.y.end(), {curve.y.back(), 1 - (i + 1.0) / times.size()});
  }
  curve.x.push_back(std::ranges::max(times));
  curve.y.push_back(curve.y.back());
  return {"Survival: the share of systems still running", "time", {curve}};
}

std::vector<double> distinct(const std::vector<double>& values) {
  const std::set sorted(values.begin(), values.end());
  return {sorted.begin(), sorted.end()};
}

// The mean for each value of the grid's first axis, and of its second if it has one.
void add_stability(const Element& figures, const Systems& systems, const std::vector<std::string>& axes) {
  constexpr double chaotic = 8;
  const bool has_megno = systems.has("megno");
  const std::string title = has_megno ? "Stability: MEGNO, which is 2 if regular; a system that stopped counts as 8"
                                      : "Stability: the time that systems lasted";
  const std::vector<double> x = distinct(systems[axes[0]]);
  const std::vector<double> y = axes.size() > 1 ? distinct(systems[axes[1]]) : std::vector{0.0};
  std::vector<double> means(x.size() * y.size());
  const std::size_t count = systems.statuses().size();
  for (std::size_t i = 0; i < count; ++i) {
    const auto place = [&](const std::vector<double>& values, std::size_t axis) {
      return axis < axes.size() ? std::ranges::lower_bound(values, systems[axes[axis]][i]) - values.begin() : 0;
    };
    const double value = !has_megno                        ? systems["time"][i]
                         : systems.statuses()[i] == "done" ? std::fmin(systems["megno"][i], chaotic)
                                                           : chaotic;
    means[place(x, 0) * y.size() + place(y, 1)] += value * means.size() / count;
  }
  if (y.size() == 1) return add_plot(figures, {title, axes[0], {{"", x, means}}});
  add_map(figures, {title, axes[0], axes[1], x, y, means,
                    has_megno ? ColourScale(2, chaotic) : ColourScale(0, std::ranges::max(systems["time"]))});
}

void add_orbits(const Element& figures, const std::filesystem::path& path) {
  const io::Hdf5Reader file(path);
  constexpr std::size_t fewest_frames = 10;
  if (!file.has("position") || file.shape("position")[0] < fewest_frames) return;
  io::Shape extent = file.shape("position");
  extent.at(1) = 1;
  std::vector<double> path_of_all(extent[0] * extent.at(2) * 3);
  file.read_block("position", {0, 0, 0, 0}, extent, io::Type::float64, path_of_all.data());
  Plot plot{.title = "The first system, seen from +z", .x_label = "x", .has_equal_scales = true};
  for (const std::string& name : file.texts("/", "bodies")) {
    Curve curve{name};
    for (const std::size_t frame : spread_over(extent[0], 999)) {
      const std::size_t first = 3 * (frame * extent[2] + plot.curves.size());
      curve.x.push_back(path_of_all.at(first));
      curve.y.push_back(path_of_all.at(first + 1));
    }
    plot.curves.push_back(curve);
  }
  add_plot(figures, plot);
}

}  // namespace

void add_ensemble_section(const Element& page, const std::filesystem::path& folder, const scenario::Node& scenario) {
  const Element section = page.add_section("Systems");
  std::vector<std::string> axes = grid_axes(scenario);
  const Systems systems(folder / "systems.csv", axes);
  std::erase_if(axes,
                [&](const std::string& name) { return !systems.has(name) || distinct(systems[name]).size() < 2; });
  add_statuses(section, systems);
  const Element figures = section.add_figures();
  if (!axes.empty()) add_stability(figures, systems, axes);
  if (systems.statuses().size() > 1) add_plot(figures, survival(systems));
  if (std::filesystem::exists(folder / "ensemble.h5")) add_orbits(figures, folder / "ensemble.h5");
}

}  // namespace sim::report
