#pragma once

#include "io/export.hpp"
#include "particles/archive.hpp"

// One frame of each is a file that `create` reads back.
namespace sim::particles {

void export_csv(const Archive& archive, const io::Places& frames, io::TextSink& sink);
void export_xyz(const Archive& archive, const io::Places& frames, io::TextSink& sink);
void export_lammps_data(const Archive& archive, const io::Places& frames, io::TextSink& sink);

}  // namespace sim::particles
