#pragma once

#include <fcntl.h>

#include <functional>

#include "core/files.hpp"
#include "core/text.hpp"
#include "ensemble/population.hpp"
#include "formula/binder.hpp"
#include "formula/statement_syntax.hpp"
#include "io/stl_reader.hpp"
#include "io/table_reader.hpp"
#include "io/voxel_reader.hpp"
#include "particles/files.hpp"

// The parsers of users' files. Whatever the bytes, each must give a result or an InputError.
namespace sim::test {

struct Parser {
  std::string name;
  std::string sample;  // one that it accepts
  std::function<void(const std::filesystem::path&)> read;

  [[nodiscard]] bool accepts(std::string_view bytes) const {
    static const TemporaryFolder folder;
    File(folder.path() / name, O_WRONLY | O_CREAT | O_TRUNC).append(bytes);
    try {
      read(folder.path() / name);
      return true;
    } catch (const InputError&) {
      return false;
    }
  }
};

inline Position start_of(const std::filesystem::path& path) {
  return {std::make_shared<Source>(Source{path, read_file(path).value_or("")}), 0};
}

inline void read_formula(const std::filesystem::path& path) {
  const Position start = start_of(path);
  formula::Scope scope;
  scope.define("x", "a variable", formula::Expression::variable("x", 0));
  formula::Binder("formula").bind(formula::parse(start.source->text, start), scope);
}

inline void read_code(const std::filesystem::path& path) {
  const Position start = start_of(path);
  formula::parse_statements(start.source->text, start);
}

inline void read_table(const std::filesystem::path& path) {
  const io::Table table(path, {"name"});
  for (const std::string& column : table.columns()) {
    if (lower_case(column) != "name" && table.numbers(column).size() != table.rows())
      throw std::logic_error("a ragged table");
  }
}

inline std::vector<Parser> parsers() {
  using namespace std::string_literals;
  const std::string npy_header = "{'descr': '<u2', 'fortran_order': False, 'shape': (2, 1, 3), }\n";
  return {
      {"formula", "if(x < 1 and not x == 2, -x^2 % 3, max(1e-3, sqrt(x)))/2**x", read_formula},
      {"code", "let f = -q # pull\nif f > 1 { q = 0 } else { p += f }\nfor i in 0..4 { p *= at(1, 0).u }\n", read_code},
      {"table", "A title\r\n\r\nname;a;b\r\n\"x; y\";1,5;2\r\n;;\r\nz;-3;4e1\r\n", read_table},
      {"ascii_stl",
       "solid s\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid "
       "s\n",
       io::read_stl},
      {"binary_stl", std::string(80, 'h') + "\1\0\0\0"s + std::string(50, '?'), io::read_stl},
      {"npy", "\x93NUMPY\1\0"s + static_cast<char>(npy_header.size()) + '\0' + npy_header + "abcdefghijkl",
       [](const std::filesystem::path& path) { io::read_npy(path, {}); }},
      {"lammps",
       "title\n\n3 atoms\n2 atom types\n1 bonds\n1 bond types\n1 angles\n1 angle types\n0 6 xlo xhi\n0 6 ylo yhi\n"
       "0 6 zlo zhi\n\nMasses\n\n1 1\n2 3\n\nAtoms # full\n\n4 1 1 0.5 1 2 3 0 0 1\n9 1 2 0 4 5 1 0 0 0\n"
       "5 0 1 0 2 2 2 0 0 0\n\nVelocities\n\n4 1 0 0\n9 0 0 1\n5 0 0 0\n\nBonds\n\n1 1 4 9\n\nAngles\n\n1 1 4 9 5\n",
       particles::read_lammps_data},
      {"xyz",
       "2\nLattice=\"5 0 0 0 5 0 0 0 5\" pbc=\"T T F\" Properties=species:S:1:pos:R:3:masses:R:1\nA 1 2 3 1\nB 2 2 2 "
       "4\n",
       particles::read_xyz},
      {"swarm", "SwarmDataFile 2\n2 1 1 2\n\n0 0 0\n7\n1\n0 0 0\n0 0 0\n0.1 5\n1e-3\n1 0 0\n0 1 0\n0.01 6\n",
       ensemble::read_population},
      {"systems", "system,name,mass,x,y,z,vx,vy,vz\n0,s,1,0,0,0,0,0,0\n0,b,0.1,1,0,0,0,1,0\n",
       ensemble::read_population},
  };
}

}  // namespace sim::test
