#include "lattice/options.hpp"

#include "sets/user_fields.hpp"

#include "io/placement.hpp"
#include "io/voxel_reader.hpp"

namespace sim::lattice {
namespace {

using namespace scenario::declare;
using scenario::Option;

Option collision(std::string doc) {
  return choice("collision", std::move(doc), {collision_names.begin(), collision_names.end()});
}

Option faces() {
  std::vector<Option> each;
  for (const char* name : face_names) {
    // The manual describes the first, which stands for all.
    const auto doc = [&](const char* text) { return each.empty() ? text : ""; };
    each.push_back(section(
        name, doc("One face. Likewise `x+`, `y-`, `y+`, `z-` and `z+`."),
        {choice("type", doc("What the face is."), {"wall", "inlet", "outlet", "slip"}).defaults_to("wall"),
         numbers("velocity", doc("Of a wall or an inlet. May vary in space and time.")).defaults_to("[0, 0, 0]"),
         number("pressure", doc("Of an outlet, or of an inlet that has no velocity. May vary in space and time."))
             .defaults_to("0")}));
  }
  return section("faces", "The faces of axes that are not periodic. One that is not named is a wall at rest.", each);
}

Option masks() {
  return named(
      "masks", "Named regions, each with its own dynamics. Later ones paint over earlier ones.",
      section(
          "", "",
          io::with_placement(
              {choice("type", "What fills the region.", {"wall", "inlet", "outlet", "slip", "fluid", "porous"}),
               number("where",
                      "A condition on `x`, `y` and `z` that holds in the region. With a file it also sees `value`, and "
                      "defaults to `value > 0`, or to `value < 128` for an image."),
               file("stl", "A surface, binary or ASCII. `value` is 1 inside it."),
               file(
                   "voxels",
                   "A raw, npy or HDF5 array with x fastest, or last among its indices. It is stretched over the box."),
               numbers("shape", "The number of raw voxels along x, y and z."),
               choice("dtype", "The type of raw voxels, little-endian.", io::raw_type_names()).defaults_to("uint8"),
               text("dataset", "The voxels' path within an HDF5 file."),
               file("image", "A PNG, stretched over x and y. `value` is its grey level, from 0 for black to 255."),
               flag("staircase", "Puts a wall half-way between cells, in place of interpolating to its true surface.")
                   .defaults_to("false"),
               numbers("centre",
                       "The point that torque is taken about. If left out, the centroid of the mask's cells."),
               numbers("velocity", "Of a wall or an inlet. May vary in space and time; the region itself stays put.")
                   .defaults_to("[0, 0, 0]"),
               number("pressure", "Of an outlet, or of an inlet that has no velocity.").defaults_to("0"),
               number("permeability", "Of a porous mask, as an area. May vary in space and time."),
               number("viscosity", "A fluid's own viscosity, in place of the lattice's."),
               collision("A fluid's own collision, in place of the lattice's."),
               number("smagorinsky", "A fluid's own Smagorinsky constant, in place of the lattice's."),
               numbers("acceleration", "A fluid's own body force, in place of the lattice's.")})));
}

Option boundary_values(std::string doc) { return named("values", std::move(doc), number("", "")); }

Option scalars() {
  return named(
      "scalars", "Named fields that the flow carries, such as a temperature or a concentration.",
      section(
          "", "",
          {number("diffusivity", "May vary in space and time, and with the velocity, `shear_rate` and the scalars."),
           number("initial", "May vary in space, and draw random numbers.").defaults_to("0").fixed(),
           number("source", "The rate at which it is made. May vary as the diffusivity does.").defaults_to("0"),
           boundary_values("Holds it at a value on each face or solid mask named. May vary in space and time."),
           named("secrete",
                 "The amount that each particle of a type adds in a unit of time. A formula of the particle.",
                 number("", ""))}));
}

Option two_phases() {
  return section("two_phase",
                 "Two immiscible fluids of one density. Formulas see `phase`, which is 1 in one and 0 in the other.",
                 {number("surface_tension", "The force on each unit of length of the interface."),
                  number("initial", "The phase at time 0: a condition, or a number from 0 to 1.").fixed(),
                  boundary_values("The phase that enters by each inlet named.")});
}

}  // namespace

Option stream_options() {
  const auto fields = [](std::string name, std::string doc) {
    return list(std::move(name), std::move(doc), text("", ""));
  };
  return named("streams", "Further lattice files, each to `NAME.vtkhdf`.",
               section("", "",
                       {section("slice", "Takes only the cells that hold these coordinates.",
                                {number("x", "Likewise `y` and `z`."), number("y", ""), number("z", "")}),
                        section("box", "Takes only the cells whose centres lie in this box.",
                                {numbers("origin", "Its lowest corner."), numbers("size", "Its sides.")}),
                        number("every",
                               "The steps between frames. If left out, there is a frame at the first and last step."),
                        number("interval", "The time between frames.").instead_of("every"),
                        fields("save", "The fields to write, as in `output.save`."),
                        fields("average", "Fields to average over time, in place of `save`."),
                        number("from", "The time at which the average begins.").defaults_to("0")}))
      .fixed();
}

Option options() {
  return section(
      "lattice", "Flow by the lattice Boltzmann method.",
      {number("spacing", "The width of a cell. It must divide each side of the box.").fixed(),
       number(
           "viscosity",
           "The kinematic viscosity. May vary in space and time, and with the velocity, `shear_rate` and the scalars."),
       number("density", "The density of the fluid at rest.").defaults_to("1").fixed(),
       number("max_speed",
              "The highest speed that you expect. The time step is derived from it unless `time.dt` is given.")
           .fixed(),
       choice("stencil", "The set of velocities. `auto` is D2Q9 in 2-D; in 3-D it is D3Q19, or D3Q27 for `cumulant`.",
              {"auto", "D2Q9", "D3Q19", "D3Q27"})
           .defaults_to("auto")
           .fixed(),
       collision(
           "`auto` is `regularized`, but `trt` or `mrt` for slow flow through narrow gaps or around small solids.")
           .defaults_to("auto"),
       number("smagorinsky", "The constant of the eddy viscosity, usually 0.1 to 0.17. 0 is none.").defaults_to("0"),
       number("temperature", "Adds [thermal noise](coupling.md#thermal-noise) to the fluid.").defaults_to("0"),
       choice("layout",
              "The order of the state in memory; `sparse` steps a list of the fluid cells. It changes no result, and "
              "`auto` takes the fastest.",
              {"auto", "fzyx", "zyxf", "sparse"})
           .defaults_to("auto")
           .fixed(),
       choice("steps_per_sweep",
              "How many steps one pass over memory takes. It changes no result; `0` is a slow reference.",
              {"auto", "0", "1", "2", "3", "4"})
           .defaults_to("auto"),
       numbers(
           "acceleration",
           "The body force for each unit of mass. May vary in space and time, and with the velocity and the scalars.")
           .defaults_to("[0, 0, 0]"),
       section("initial", "The state at time 0.",
               {numbers("velocity", "May vary in space, and draw random numbers.").defaults_to("[0, 0, 0]"),
                number("pressure", "Relative to the fluid at rest. May vary likewise.").defaults_to("0"),
                file("from",
                     "An earlier run's folder, whose last snapshot gives the velocity, the pressure and the scalars "
                     "that it has. Its spacing may differ.")})
           .fixed(),
       flag("flow", "With `false` the velocity stays as it starts, and only the scalars change.")
           .defaults_to("true")
           .fixed(),
       faces(), masks(), scalars(), two_phases(), sets::field_options()});
}

}  // namespace sim::lattice
