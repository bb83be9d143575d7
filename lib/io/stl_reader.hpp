#pragma once

#include <array>
#include <filesystem>
#include <vector>

namespace sim::io {

using Vertex = std::array<float, 3>;
using Triangle = std::array<Vertex, 3>;

// Binary or ASCII. Every failure is an InputError that names the file.
std::vector<Triangle> read_stl(const std::filesystem::path& path);

}  // namespace sim::io
