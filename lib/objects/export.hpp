#pragma once

#include <filesystem>

#include "io/export.hpp"

namespace sim::objects {

// A row for each object in an objects.h5. A field that its set lacks is left empty.
void export_csv(const std::filesystem::path& path, const std::string& time, io::TextSink& sink);

}  // namespace sim::objects
