#include <cmath>
#include <limits>
#include <memory>

#include "particles/archive.hpp"
#include "report/film.hpp"

namespace sim::report {
namespace {

using particles::Point;

// A parallel projection of a box, with a depth for each pixel.
class Scene {
 public:
  explicit Scene(const scenario::Box& box) : box_(box) {
    constexpr double pixels = 640;
    constexpr double margin = 16;
    const auto extent = [&](const Point& direction) {
      double sum = 0;
      for (int axis = 0; axis < box.dimensions; ++axis) sum += std::abs(direction.at(axis)) * box.size.at(axis);
      return sum;
    };
    if (box.dimensions == 2) view_ = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    zoom_ = pixels / std::max(extent(view_[0]), extent(view_[1]));
    picture = {static_cast<int>(zoom_ * extent(view_[0]) + 2 * margin),
               static_cast<int>(zoom_ * extent(view_[1]) + 2 * margin)};
    nearness_.resize(static_cast<std::size_t>(picture.width) * picture.height,
                     -std::numeric_limits<double>::infinity());
    add_edges();
  }

  void add_ball(const Point& centre, double radius, Colour colour) {
    const auto [x, y, z] = project(centre);
    const double size = std::clamp(radius * zoom_, 0.75, 200.0);
    for (int row = static_cast<int>(y - size); row <= y + size; ++row) {
      for (int column = static_cast<int>(x - size); column <= x + size; ++column) {
        const double across = (column + 0.5 - x) / size;
        const double up = (row + 0.5 - y) / size;
        const double forward_squared = 1 - across * across - up * up;
        if (forward_squared < 0) continue;
        const double forward = std::sqrt(forward_squared);
        paint({column + 0.5, row + 0.5, z + size * forward}, colour,
              0.55 + 0.55 * (0.8 * forward + 0.42 * (up - across)));
      }
    }
  }

  void add_line(const Point& from, const Point& to, Colour colour) {
    const Point start = project(from);
    const Point end = project(to);
    const int steps = 1 + static_cast<int>(std::hypot(end[0] - start[0], end[1] - start[1]));
    for (int step = 0; step <= steps; ++step) {
      const auto along = [&](int i) { return std::lerp(start.at(i), end.at(i), static_cast<double>(step) / steps); };
      paint({along(0), along(1), along(2)}, colour, 1);
    }
  }

  Picture picture{0, 0};

 private:
  [[nodiscard]] Point project(const Point& point) const {
    Point seen{picture.width / 2.0, picture.height / 2.0, 0};
    for (int i = 0; i < 3; ++i) {
      for (int axis = 0; axis < box_.dimensions; ++axis)
        seen.at(i) += zoom_ * view_.at(i).at(axis) * (point.at(axis) - box_.origin.at(axis) - box_.size.at(axis) / 2);
    }
    return seen;
  }

  void add_edges() {
    const auto corner = [&](int bits) {
      Point point = box_.origin;
      for (int axis = 0; axis < 3; ++axis) point.at(axis) += (bits >> axis & 1) * box_.size.at(axis);
      return point;
    };
    for (int bits = 0; bits < 8; ++bits) {
      for (const int bit : {1, 2, 4}) add_line(corner(bits), corner(bits | bit), grey);
    }
  }

  void paint(const Point& seen, Colour colour, double light) {
    if (!(seen[0] >= 0 && seen[0] < picture.width && seen[1] >= 0 && seen[1] < picture.height)) return;
    const auto x = static_cast<int>(seen[0]);
    const auto y = static_cast<int>(seen[1]);
    double& nearest = nearness_[static_cast<std::size_t>(y) * picture.width + x];
    if (seen[2] <= nearest) return;
    nearest = seen[2];
    for (int i = 0; i < 3; ++i)
      picture.at(x, y).at(i) = static_cast<std::uint8_t>(std::min(colour.at(i) * light, 255.0));
  }

  scenario::Box box_;
  // Right, up and towards the eye, which looks from 25 degrees round and 20 above, with z up.
  std::array<Point, 3> view_{{{0.9063, 0.4226, 0}, {-0.1445, 0.3100, 0.9397}, {0.3971, -0.8517, 0.3420}}};
  double zoom_;
  std::vector<double> nearness_;
};

Picture draw(const particles::Archive& archive, std::size_t frame) {
  const scenario::Box box = archive.box(frame);
  const std::vector<Point> positions = archive.points("position", frame);
  const std::vector<double> radii = archive.values("radius", frame);
  const particles::Cast cast = archive.cast(frame);
  const std::vector<int>& bonded = cast.terms[1].members;
  Scene scene(box);
  // Smaller balls let the bonds show.
  const double shrink = bonded.empty() ? 1 : 0.7;
  for (std::size_t id = 0; id < positions.size(); ++id)
    scene.add_ball(positions[id], shrink * radii[id], series_colour(cast.types[id]));
  for (std::size_t i = 0; i < bonded.size(); i += 2) {
    const Point& from = positions[bonded[i]];
    const Point& to = positions[bonded[i + 1]];
    const auto wraps = [&](int axis) {
      return box.periodic.at(axis) && std::abs(to.at(axis) - from.at(axis)) > box.size.at(axis) / 2;
    };
    if (!wraps(0) && !wraps(1) && !wraps(2)) scene.add_line(from, to, {40, 40, 40});
  }
  return scene.picture;
}

}  // namespace

Film particle_film(const std::filesystem::path& file) {
  const auto archive = std::make_shared<const particles::Archive>(file);
  return {.name = "particles",
          .caption = archive->dimensions == 2 ? "x across, y up" : "x across, z up",
          .times = archive->times,
          .draw = [archive](std::size_t frame) { return draw(*archive, frame); },
          .legend = archive->type_names};
}

}  // namespace sim::report
