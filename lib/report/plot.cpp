#include "report/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "report/film.hpp"

namespace sim::report {
namespace {

// The drawing area, in the picture's units.
constexpr double left = 84, right = 500, top = 10, bottom = 260;

std::string pixels_text(double coordinate) { return fmt::format("{:.1f}", coordinate); }

struct Tick {
  double share;  // of the axis's length
  std::string label;
};

class Axis {
 public:
  Axis(const std::vector<Curve>& curves, std::vector<double> Curve::* values) {
    for (const Curve& curve : curves) {
      for (const double value : curve.*values) {
        if (!std::isfinite(value)) continue;
        low_ = std::min(low_, value);
        high_ = std::max(high_, value);
      }
    }
    if (low_ > high_) low_ = high_ = 0;
    const double size = std::max(std::abs(low_), std::abs(high_));
    widen_to(span() > 1e-13 * size ? 1.06 * span() : size > 0 ? size / 5 : 2);
  }

  [[nodiscard]] double span() const { return high_ - low_; }
  [[nodiscard]] double share(double value) const { return (value - low_) / span(); }

  void widen_to(double width) {
    const double more = std::max(width - span(), 0.0) / 2;
    low_ -= more;
    high_ += more;
  }

  [[nodiscard]] std::vector<Tick> ticks() const {
    if (!std::isnormal(span() / 100)) return {};
    const double decade = std::pow(10, std::floor(std::log10(span() / 3)));
    const double step = decade * (span() > 15 * decade ? 5 : span() > 7 * decade ? 2 : 1);
    const int digits = std::max(4, static_cast<int>(std::log10(std::max(-low_, high_) / decade)) + 1);
    std::vector<Tick> all;
    for (auto i = static_cast<std::int64_t>(std::ceil(low_ / step)); i * step <= high_; ++i)
      all.push_back({share(i * step), fmt::format("{:.{}g}", i * step, digits)});
    return all;
  }

 private:
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
};

Element add_frame(const Element& figure, const std::string& x_label, const std::vector<Tick>& across,
                  const std::vector<Tick>& up) {
  // Long labels take more room on the left.
  std::size_t longest = 11;
  for (const Tick& tick : up) longest = std::max(longest, tick.label.size());
  const std::size_t extra = 7 * (longest - 11);
  const Element svg =
      figure.add("svg", "", {{"viewBox", fmt::format("-{} 0 {} 300", extra, 520 + extra)}, {"role", "img"}});
  std::string grid;
  const auto label = [&](const std::string& text, double x, double y, const char* anchor) {
    svg.add("text", text, {{"x", pixels_text(x)}, {"y", pixels_text(y)}, {"text-anchor", anchor}});
  };
  for (const Tick& tick : across) {
    const double x = std::lerp(left, right, tick.share);
    grid += fmt::format("M{:.1f} {}V{}", x, top, bottom + 4);
    label(tick.label, x, bottom + 17, "middle");
  }
  for (const Tick& tick : up) {
    const double y = std::lerp(bottom, top, tick.share);
    grid += fmt::format("M{} {:.1f}H{}", left - 4, y, right);
    label(tick.label, left - 7, y + 4, "end");
  }
  label(x_label, (left + right) / 2, bottom + 35, "middle");
  svg.add("path", "", {{"class", "grid"}, {"d", grid}});
  return svg;
}

// A long curve keeps the lowest and the highest point of each stretch, so that no spike is lost.
std::vector<std::size_t> points_to_draw(const std::vector<double>& y) {
  const std::size_t stretch = y.size() / 1000 + 1;
  std::vector<std::size_t> kept;
  for (std::size_t first = 0; first < y.size(); first += stretch) {
    const auto [least, most] = std::minmax_element(&y[first], y.data() + std::min(first + stretch, y.size()));
    kept.push_back(std::min(least, most) - y.data());
    if (least != most) kept.push_back(std::max(least, most) - y.data());
  }
  return kept;
}

void add_curve(const Element& svg, const Curve& curve, const Axis& across, const Axis& up, Colour colour) {
  constexpr std::size_t most_dots = 40;
  std::string line;
  std::string dots;
  bool is_joined = false;
  for (const std::size_t i : points_to_draw(curve.y)) {
    const double x = std::lerp(left, right, across.share(curve.x[i]));
    const double y = std::lerp(bottom, top, up.share(curve.y[i]));
    const bool is_shown = std::isfinite(x + y);
    if (is_shown) line += fmt::format("{}{:.1f} {:.1f}", is_joined ? 'L' : 'M', x, y);
    if (is_shown && curve.y.size() <= most_dots) dots += fmt::format("M{:.1f} {:.1f}h0", x, y);
    is_joined = is_shown;
  }
  svg.add("path", "", {{"class", "curve"}, {"stroke", css_colour(colour)}, {"d", line}});
  svg.add("path", "", {{"class", "dots"}, {"stroke", css_colour(colour)}, {"d", dots}});
}

std::vector<Tick> grid_ticks(const std::vector<double>& values) {
  std::vector<Tick> all;
  for (const std::size_t i : spread_over(values.size(), 5))
    all.push_back({(i + 0.5) / values.size(), fmt::format("{:.4g}", values[i])});
  return all;
}

}  // namespace

void add_plot(const Element& parent, const Plot& plot) {
  Axis across(plot.curves, &Curve::x);
  Axis up(plot.curves, &Curve::y);
  if (plot.has_equal_scales) {
    across.widen_to(up.span() * (right - left) / (bottom - top));
    up.widen_to(across.span() * (bottom - top) / (right - left));
  }
  const Element figure = parent.add("figure", "", {{"class", "plot"}});
  figure.add("figcaption", plot.title);
  const Element svg = add_frame(figure, plot.x_label, across.ticks(), up.ticks());
  std::vector<std::string> names;
  for (const Curve& curve : plot.curves) {
    add_curve(svg, curve, across, up, series_colour(names.size()));
    names.push_back(curve.name);
  }
  if (names.size() > 1) figure.add_legend(names);
}

void add_map(const Element& parent, const Map& map) {
  Picture cells(static_cast<int>(map.x.size()), static_cast<int>(map.y.size()));
  for (int x = 0; x < cells.width; ++x) {
    for (int y = 0; y < cells.height; ++y) cells.at(x, y) = map.scale(map.values[x * map.y.size() + y]);
  }
  const Element figure = parent.add("figure", "", {{"class", "map"}});
  figure.add("figcaption", map.title).add("small", fmt::format("{} across, {} up", map.x_label, map.y_label));
  add_frame(figure, map.x_label, grid_ticks(map.x), grid_ticks(map.y))
      .add("image", "",
           {{"href", data_url(cells)},
            {"x", pixels_text(left)},
            {"y", pixels_text(top)},
            {"width", pixels_text(right - left)},
            {"height", pixels_text(bottom - top)},
            {"preserveAspectRatio", "none"}});
  figure.add_colour_bar(map.scale);
}

}  // namespace sim::report
