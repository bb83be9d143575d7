#pragma once

#include "ensemble/export.hpp"
#include "report/film.hpp"

namespace sim::report {

// As the user typed it. What is empty was left out.
struct ExportRequest {
  std::filesystem::path folder;
  std::filesystem::path output;
  std::string format;
  std::string time;
  std::string from;
  SliceRequest lattice;
  ensemble::Selection ensemble;
};

void write_export(ExportRequest request);

}  // namespace sim::report
