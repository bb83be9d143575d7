#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace sim::report {

using Colour = std::array<std::uint8_t, 3>;

constexpr Colour white{255, 255, 255};
constexpr Colour grey{150, 150, 150};

// One of a few that are easy to tell apart.
Colour series_colour(std::size_t number);
std::string css_colour(Colour colour);

// Dark to light, or for values of both signs, blue through white to red.
class ColourScale {
 public:
  // Leaves out the most extreme values, so that one hot corner does not wash out the rest.
  explicit ColourScale(std::vector<double> samples);
  ColourScale(double least, double greatest) : low(least), high(greatest) {}

  // Grey for NaN.
  [[nodiscard]] Colour operator()(double value) const;

  double low = 0;
  double high = 1;

 private:
  bool is_signed_ = false;
};

class Picture {
 public:
  Picture(int columns, int rows)
      : width(columns), height(rows), pixels_(static_cast<std::size_t>(columns) * rows, white) {}

  // y counts up from the bottom.
  Colour& at(int x, int y) { return pixels_[static_cast<std::size_t>(height - 1 - y) * width + x]; }
  [[nodiscard]] std::string png() const;

  int width;
  int height;

 private:
  std::vector<Colour> pixels_;
};

}  // namespace sim::report
