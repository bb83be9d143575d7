#pragma once

#include <filesystem>

#include "particles/configuration.hpp"

namespace sim::particles {

// By its name: a run's folder, .csv, .tsv, .xyz or .extxyz, and else LAMMPS data. If the file names no types, there are
// no `type_names` and every type is 0. Among several ranks these are collective, and each keeps only some particles.
Configuration read_particle_file(const std::filesystem::path& path);

Configuration read_lammps_data(const std::filesystem::path& path);
Configuration read_xyz(const std::filesystem::path& path);
Configuration read_earlier_run(const std::filesystem::path& folder);

// Puts particles in the order of the ids that a file gave them, and those ids with them.
void sort_by_id(Configuration& file, std::vector<double>& ids);
// Collective. For a rank that holds the particles of these ids, sorted, out of a file's total.
Hand hand_of(const std::vector<double>& ids, int total);
// Collective. Numbers the chains from 0, in the order of a file's own numbers. Any below `least` mean no chain.
void number_chains(Configuration& file, int least);

}  // namespace sim::particles
