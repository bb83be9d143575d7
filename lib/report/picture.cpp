#include "report/picture.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <png.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"

namespace sim::report {
namespace {

using Stops = std::array<Colour, 5>;

// Five colours of viridis (van der Walt and Smith), and of ColorBrewer's RdBu.
constexpr Stops rising{{{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}}};
constexpr Stops diverging{{{5, 48, 97}, {67, 147, 195}, {247, 247, 247}, {214, 96, 77}, {103, 0, 31}}};

}  // namespace

Colour series_colour(std::size_t number) {
  // Okabe and Ito's, which suit colour-blind readers.
  constexpr std::array<Colour, 7> colours{
      {{0, 114, 178}, {230, 159, 0}, {0, 158, 115}, {213, 94, 0}, {204, 121, 167}, {86, 180, 233}, {240, 228, 66}}};
  return colours.at(number % colours.size());
}

std::string css_colour(Colour colour) { return fmt::format("#{:02x}", fmt::join(colour, "")); }

ColourScale::ColourScale(std::vector<double> samples) {
  std::erase_if(samples, [](double value) { return !std::isfinite(value); });
  if (samples.empty()) return;
  std::ranges::sort(samples);
  const std::size_t outliers = samples.size() / 200;
  const std::size_t skipped = samples[outliers] < samples.rbegin()[outliers] ? outliers : 0;
  low = samples[skipped];
  high = samples.rbegin()[skipped];
  is_signed_ = std::min(-low, high) > 0.1 * (high - low);
  if (is_signed_) low = -(high = std::max(-low, high));
}

Colour ColourScale::operator()(double value) const {
  if (!std::isfinite(value)) return grey;
  const Stops& stops = is_signed_ ? diverging : rising;
  const double place = high > low ? 4 * std::clamp((value - low) / (high - low), 0.0, 1.0) : 0;
  const int stop = std::min(static_cast<int>(place), 3);
  Colour colour;
  for (int i = 0; i < 3; ++i)
    colour.at(i) = std::lround(std::lerp(stops.at(stop).at(i), stops.at(stop + 1).at(i), place - stop));
  return colour;
}

std::string Picture::png() const {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(width),
                  .height = static_cast<png_uint_32>(height),
                  .format = PNG_FORMAT_RGB};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, 0);
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels_.data(), 0, nullptr) == 0)
    throw RunError(fmt::format("cannot make a PNG: {}", &image.message[0]));
  bytes.resize(size);
  return bytes;
}

}  // namespace sim::report
