#include "lattice/options.hpp"

namespace sim::lattice {
namespace {

using namespace scenario::declare;
using scenario::Option;

Option collision(std::string doc) {
  return choice("collision", std::move(doc), {"auto", "regularized", "bgk", "trt"}).refusing({"mrt", "cumulant"});
}

Option faces() {
  std::vector<Option> each;
  for (const char* name : face_names) {
    // The manual describes the first, which stands for all.
    const auto doc = [&](const char* text) { return each.empty() ? text : ""; };
    each.push_back(section(
        name, doc("One face. Likewise `x+`, `y-`, `y+`, `z-` and `z+`."),
        {choice("type", doc("What the face is."), {"wall"}).refusing({"inlet", "outlet", "slip"}).defaults_to("wall"),
         numbers("velocity", doc("The wall's velocity. May vary in space and time.")).defaults_to("[0, 0, 0]"),
         unbuilt("pressure")}));
  }
  return section("faces", "The faces of axes that are not periodic. One that is not named is a wall at rest.", each);
}

Option masks() {
  return named(
      "masks", "Named regions, each with its own dynamics. Later ones paint over earlier ones.",
      section(
          "", "",
          {choice("type", "What fills the region.", {"wall", "fluid"}).refusing({"inlet", "outlet", "slip", "porous"}),
           number("where", "A condition on `x`, `y` and `z` that holds at the centres of the region's cells."),
           numbers("velocity", "A wall's velocity. May vary in space and time; the region itself stays put.")
               .defaults_to("[0, 0, 0]"),
           number("viscosity", "A fluid's own viscosity, in place of the lattice's."),
           collision("A fluid's own collision, in place of the lattice's."),
           numbers("acceleration", "A fluid's own body force, in place of the lattice's."), unbuilt("stl"),
           unbuilt("scale"), unbuilt("rotate"), unbuilt("translate"), unbuilt("voxels"), unbuilt("shape"),
           unbuilt("dtype"), unbuilt("dataset"), unbuilt("image"), unbuilt("permeability"), unbuilt("pressure"),
           unbuilt("centre"), unbuilt("smagorinsky")}));
}

}  // namespace

Option stream_options() { return unbuilt("streams"); }

Option options() {
  return section(
      "lattice", "Flow by the lattice Boltzmann method.",
      {number("spacing", "The width of a cell. It must divide each side of the box.").fixed(),
       number("viscosity", "The kinematic viscosity. May vary in space and time."),
       number("density", "The density of the fluid at rest.").defaults_to("1").fixed(),
       number("max_speed",
              "The highest speed that you expect. The time step is derived from it unless `time.dt` is given.")
           .fixed(),
       choice("stencil", "The set of velocities. `auto` is D2Q9 in 2-D and D3Q19 in 3-D.",
              {"auto", "D2Q9", "D3Q19", "D3Q27"})
           .defaults_to("auto")
           .fixed(),
       collision("`auto` is `regularized`, but `trt` for slow flow through narrow gaps.").defaults_to("auto"),
       choice("layout", "The order of the state in memory. It changes no result; `auto` takes the faster.",
              {"auto", "fzyx", "zyxf"})
           .defaults_to("auto")
           .fixed(),
       choice("steps_per_sweep",
              "How many steps one pass over memory takes. It changes no result; `0` is a slow reference.",
              {"auto", "0", "1", "2", "3", "4"})
           .defaults_to("auto"),
       numbers("acceleration", "The body force for each unit of mass. May vary in space and time.")
           .defaults_to("[0, 0, 0]"),
       section(
           "initial", "The state at time 0.",
           {numbers("velocity", "May vary in space, and draw random numbers.").defaults_to("[0, 0, 0]"),
            number("pressure", "Relative to the fluid at rest. May vary likewise.").defaults_to("0"), unbuilt("from")})
           .fixed(),
       faces(), masks(), unbuilt("smagorinsky"), unbuilt("scalars"), unbuilt("flow"), unbuilt("fields")});
}

}  // namespace sim::lattice
