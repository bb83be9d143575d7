#include "particles/options.hpp"

#include "io/placement.hpp"
#include "particles/fields.hpp"
#include "particles/potentials.hpp"
#include "sets/user_fields.hpp"

namespace sim::particles {
namespace {

using namespace scenario::declare;
using scenario::Option;

// For keys that the manual describes in another place.
Option undocumented(Option option) {
  option.doc.clear();
  for (Option& child : option.children) child = undocumented(std::move(child));
  return option;
}

std::vector<Option> with_potential(int part, std::vector<Option> keys) {
  keys.append_range(potential_options(part));
  return keys;
}

Option type_list(std::string doc) { return list("types", std::move(doc), text("", "")); }

Option integrator() {
  return section(
      "integrator", "How particles move.",
      {choice("method", "The method.", {"verlet", "langevin", "brownian", "bussi", "nose_hoover", "fire"})
           .defaults_to("verlet"),
       number("temperature", "For all but `verlet` and `fire`; 0 if `brownian` leaves it out. May vary in time."),
       number("friction",
              "For `langevin` and `brownian`: the force for each unit of velocity. May differ between particles."),
       number("tau", "For `bussi` and `nose_hoover`: the time that the temperature takes to settle."),
       number("pressure", "Adds a barostat to `bussi` or `nose_hoover`. May vary in time."),
       number("tau_pressure", "The barostat's time. If left out, the longer of ten `tau` and a thousand steps."),
       number("max_move", "The farthest that a particle may go in one step, for pushing overlaps apart.")});
}

Option types() {
  Option own = undocumented(integrator());
  own.doc = "The type's own, with the keys of `particles.integrator`.";
  return named(
      "types", "The types, numbered from 0 in this order. A file may add more.",
      section("", "",
              {number("mass", "If left out, what a file says, or 1. Each particle may draw its own."),
               number("radius", "Likewise, or 0.5. Only formulas use it."), number("charge", "Likewise, or 0."),
               flag("fixed", "Whether its particles stay where they are.").defaults_to("false"), std::move(own)}));
}

Option sphere() {
  return section("sphere", "A built-in mesh about the origin.",
                 {number("radius", "Its radius."),
                  number("subdivisions", "Of an icosahedron; n gives 10*4^n + 2 vertices.").defaults_to("3"),
                  numbers("stretch", "Along each axis, for an ellipsoid.").defaults_to("[1, 1, 1]")});
}

Option membrane() {
  return section("membrane", "Makes a mesh or a sphere [elastic](coupling.md#membranes), at rest as it is created.",
                 {number("shear", "The shear modulus, as a force for each unit of length.").defaults_to("0"),
                  number("area", "The modulus of area dilation, likewise.").defaults_to("0"),
                  number("bend", "The bending rigidity, as an energy.").defaults_to("0"),
                  number("volume", "The bulk modulus of what it encloses, as a pressure.").defaults_to("0")});
}

Option create() {
  const Option points = numbers("", "");
  return list("create", "Groups of particles. Ids count up from 0 in this order.",
              section(
                  "", "",
                  io::with_placement(
                      {text("type", "Their type. It may be left out if there is only one, or if a file gives it."),
                       choice("crystal", "Fills the box. `hex` is triangular in 2-D, and close-packed in 3-D.",
                              {"sc", "bcc", "fcc", "hex"}),
                       numbers("repeat", "A crystal's unit cells along each axis."),
                       number("random", "This many, placed evenly at random."),
                       number("chains", "This many chains, as random walks."),
                       number("length", "The particles in each chain."),
                       number("spacing", "The distance from each to the next."),
                       numbers("start", "Where each chain begins. It may use `chain` and draw."),
                       numbers("direction", "Makes each chain straight. It may use `chain` and draw."),
                       text("bond", "The kind of bond along each chain."),
                       text("angle", "Likewise, of angle."),
                       text("dihedral", "Likewise, of dihedral."),
                       number("where", "For a crystal, `random` and `chains`: a condition on `x`, `y` and `z`."),
                       number("min_distance",
                              "For `random` and `chains`: the least distance from any particle made before."),
                       list("positions", "A point for each particle.", points),
                       list("velocities", "With `positions`, a velocity for each.", points).instead_of("velocity"),
                       file("file", "LAMMPS data, CSV, XYZ, or the folder of a finished run."),
                       numbers("velocity", "The velocity, as a formula of `x`, `y`, `z` and `id`.")
                           .instead_of("velocities"),
                       number("temperature", "Adds thermal velocities with exactly this temperature and no momentum."),
                       file("mesh",
                            "An STL surface, with a particle at each vertex. `bond` joins them along its edges."),
                       sphere(),
                       membrane(),
                       list("copies", "Of a mesh or a sphere: a further shift for each. Each copy is a chain.",
                            points)})))
      .fixed();
}

std::vector<Option> pair_keys(Option types) {
  return with_potential(
      pair_part,
      {std::move(types), number("cutoff", "The distance beyond which there is no force. `wca` and `table` need none."),
       flag("shift", "Whether to make the energy 0 at the cutoff.").defaults_to("false")});
}

Option forming() {
  return section(
      "form", "Makes bonds of this kind between particles that are near and have no bond yet.",
      {type_list("The two types."), number("within", "The distance below which they may bond."),
       number("rate", "For each such pair, in a unit of time; it may use `r`. If left out, at once."),
       number("max_per_particle", "The most bonds of this kind that one may have. If left out, any number.")});
}

Option species() {
  const Option flux = section(
      "", "",
      {type_list("The two types, a and b. A positive flux goes from a to b."),
       choice("kind", "With `w = 1 - r/cutoff`: `k*w*(Sa - Sb)`, `k*w*(Sa - target)` or `k*w*(Sb - target)*Sa`.",
              {"fick", "secrete", "uptake"})
           .defaults_to("fick"),
       number("k", "The rate. May vary in time."), number("target", "For `secrete` and `uptake`.").defaults_to("0"),
       number("cutoff", "The distance beyond which there is no flux.")});
  return named("species", "Amounts that particles carry and pass to each other. Kernels can change them.",
               section("", "",
                       {number("initial", "A formula of the particle. Left out, what an earlier run had, or 0.")
                            .defaults_to("0")
                            .fixed(),
                        number("decay", "The rate of decay. May differ between particles.").defaults_to("0"),
                        list("fluxes", "All add up.", flux)}));
}

Option terms(int part, std::string doc) {
  std::vector keys{
      list("members", "The ids of each term's particles, besides those that chains and files bring.", numbers("", ""))
          .fixed(),
      number("break_when", "A condition on the term's variables, which ends it."),
      number("half_life", "The time in which half of them end at random. May use the term's variables.")};
  if (part == 1) keys.push_back(forming());
  return named(part_names.at(part), std::move(doc), section("", "", with_potential(part, std::move(keys))));
}

Option faces() {
  std::vector keys{choice("type", "`potential` takes the keys of a pair, with `r` the distance from the face.",
                          {"reflect", "no_slip", "potential", "remove"})
                       .defaults_to("reflect"),
                   numbers("velocity", "For `no_slip`. May vary in space and time.").defaults_to("[0, 0, 0]")};
  for (Option& key : pair_keys(type_list(""))) keys.push_back(undocumented(std::move(key)));
  std::vector<Option> each;
  for (const char* name : face_names) {
    const Option face = section(name, "One face. Likewise `x+`, `y-`, `y+`, `z-` and `z+`.", keys);
    each.push_back(each.empty() ? face : undocumented(face));
  }
  return section("faces", "The faces of axes that are not periodic.", each);
}

}  // namespace

Option options() {
  return section("particles", "Particles with forces between pairs and along bonds.",
                 {types(), create(),
                  named("pairs", "Forces between particles that are near. All entries for two types add up.",
                        section("", "", pair_keys(type_list("The two types.")))),
                  choice("exclude", "No pair force acts across up to one, two or three bonds.",
                         {"none", "bonds", "angles", "dihedrals"})
                      .defaults_to("none"),
                  terms(1, "Kinds of bond."),
                  terms(2, "Kinds of angle. `theta` is at the middle particle, and is pi when straight."),
                  terms(3, "Kinds of dihedral. `phi` has IUPAC's sign, and is pi when trans."),
                  named("forces", "Forces from outside.",
                        section("", "",
                                {type_list("Those that it acts on; all if left out."),
                                 numbers("force", "A formula of the particle and the time. It may draw.")})),
                  faces(), integrator(), species(), sets::field_options()});
}

}  // namespace sim::particles
