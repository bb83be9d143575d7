#include "io/stl_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace sim::io {
namespace {

constexpr std::size_t header_bytes = 84;
constexpr std::size_t facet_bytes = 50;

std::vector<Triangle> read_binary(std::string_view bytes, const std::string& name) {
  if (bytes.size() < header_bytes) throw InputError(name + " is too short to be an STL file; export it again");
  std::uint32_t count = 0;
  std::memcpy(&count, &bytes[header_bytes - sizeof count], sizeof count);
  const std::size_t held = (bytes.size() - header_bytes) / facet_bytes;
  if (count > held) {
    throw InputError(
        fmt::format("{} is cut short, or is not an STL file: it promises {} triangles and holds {}. Export it again.",
                    name, count, held));
  }
  // Programs that write to a pipe cannot go back to fill in the count.
  std::vector<Triangle> triangles(count == 0 ? held : count);
  for (std::size_t i = 0; i < triangles.size(); ++i)
    std::memcpy(&triangles[i], &bytes[header_bytes + i * facet_bytes + sizeof(Vertex)], sizeof(Triangle));
  return triangles;
}

class TextReader {
 public:
  TextReader(std::string_view text, std::string name) : text_(text), name_(std::move(name)) {}

  std::vector<Triangle> read() {
    std::vector<Triangle> triangles;
    Triangle triangle{};
    std::size_t vertices = 0;
    for (std::string_view word = next_word(); !word.empty(); word = next_word()) {
      if (equal_ignoring_case(word, "solid") || equal_ignoring_case(word, "endsolid")) {
        place_ = std::min(text_.find_first_of("\r\n", place_), text_.size());
      } else if (equal_ignoring_case(word, "vertex")) {
        if (vertices == 3) fail("a facet has more than three vertices");
        for (float& coordinate : triangle.at(vertices)) coordinate = next_number();
        ++vertices;
      } else if (equal_ignoring_case(word, "endfacet")) {
        if (vertices != 3) fail("a facet has fewer than three vertices");
        triangles.push_back(triangle);
        vertices = 0;
      }
    }
    if (vertices != 0) fail("the file ends within a facet");
    return triangles;
  }

 private:
  std::string_view next_word() {
    const auto is_space = [&] { return static_cast<unsigned char>(text_[place_]) <= ' '; };
    while (place_ < text_.size() && is_space()) ++place_;
    const std::size_t start = place_;
    while (place_ < text_.size() && !is_space()) ++place_;
    return text_.substr(start, place_ - start);
  }

  float next_number() {
    const std::string_view word = next_word();
    const std::string_view digits = word.substr(word.starts_with('+') ? 1 : 0);
    double value = 0;
    const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), value);
    if (failure != std::errc{} || end != digits.end())
      fail(fmt::format("expected a vertex's coordinate, but found '{}'", word.substr(0, 40)));
    return static_cast<float>(value);
  }

  [[noreturn]] void fail(const std::string& cause) const {
    const auto line = 1 + std::ranges::count(text_.substr(0, place_), '\n');
    throw InputError(fmt::format("{}:{}: {}. Export it again.", name_, line, cause));
  }

  std::string_view text_;
  std::string name_;
  std::size_t place_ = 0;
};

}  // namespace

std::vector<Triangle> read_stl(const std::filesystem::path& path) {
  const std::optional<std::string> contents = read_file(path);
  if (!contents) throw InputError("cannot read " + path.string());
  std::string_view bytes = *contents;
  // A binary file's header may start with "solid" too, but its count and attributes always hold a zero byte.
  const bool is_text = !bytes.substr(0, header_bytes + facet_bytes).contains('\0');
  if (is_text && bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  std::vector<Triangle> triangles =
      is_text ? TextReader(bytes, path.string()).read() : read_binary(bytes, path.string());

  if (triangles.empty()) throw InputError(path.string() + " holds no triangles; is it an STL file?");
  for (std::size_t i = 0; i < triangles.size(); ++i) {
    for (const Vertex& vertex : triangles[i]) {
      if (std::isfinite(vertex[0]) && std::isfinite(vertex[1]) && std::isfinite(vertex[2])) continue;
      throw InputError(
          fmt::format("{}: triangle {} has a vertex that is not a number. Export it again.", path.string(), i + 1));
    }
  }
  return triangles;
}

}  // namespace sim::io
