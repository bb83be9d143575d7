#include "ensemble/options.hpp"

#include "ensemble/methods.hpp"

namespace sim::ensemble {
namespace {

using namespace scenario::declare;
using scenario::Option;

Option grid() {
  return named(
      "grid", "Variables, with a system for each combination. The last varies fastest.",
      section("", "",
              {number("from", "The first value."), number("to", "The last value."), number("count", "How many values."),
               choice("spacing", "How they are spread.", {"linear", "log"}).defaults_to("linear"),
               numbers("values", "The values, in place of all that.")}));
}

Option bodies() {
  return named(
      "bodies", "The first is the star. Each number may differ from system to system.",
      section(
          "", "",
          {number("mass", "0 for a test particle."), number("radius", "For collisions and transits.").defaults_to("0"),
           number("a", "The semi-major axis, which is negative for a hyperbola."), number("period", "In place of `a`."),
           number("pericentre", "The least distance, in place of `a`."),
           number("e", "The eccentricity.").defaults_to("0"),
           number("inc", "The inclination to the xy plane.").defaults_to("0"),
           number("node", "The longitude of the ascending node, from the x axis.").defaults_to("0"),
           number("arg_peri", "The argument of pericentre.").defaults_to("0"),
           number("mean_anomaly", "At time 0.").defaults_to("0").instead_of("transit_time"),
           number("transit_time", "A time at which it is in front of the star, seen from +z.")
               .instead_of("mean_anomaly"),
           numbers("position", "In place of the elements.").defaults_to("[0, 0, 0]"),
           numbers("velocity", "Likewise.").defaults_to("[0, 0, 0]")}));
}

Option integrator() {
  std::vector<std::string> names;
  for (const MethodKind& method : methods()) names.emplace_back(method.name);
  return section(
      "integrator", "How systems are stepped.",
      {choice("method", "The first three choose their own steps. The rest take `time.dt`.", names)
           .defaults_to("gauss_radau"),
       number("tolerance", "For those three. If left out, 1e-9 for `gauss_radau` and 1e-12 for the others.")});
}

Option forces() {
  return section("forces", "What the star does beyond Newton's law.",
                 {section("relativity", "The first post-Newtonian term between the star and each body.",
                          {number("c", "The speed of light. `units` gives it a default.")}),
                  section("j2", "The star's flattening about the z axis.",
                          {number("coefficient", "J2."),
                           number("radius", "The radius that it refers to. If left out, the star's own.")})});
}

Option monitors() {
  return named(
      "monitors",
      "`ejection`, `distance`, `close_encounter`, `collision`, `crossing`, `transit` or `radial_velocity`; or any "
      "other "
      "name, with `when`.",
      section("", "",
              {choice("action", "If left out, `stop`; but `log` for `radial_velocity`. Only a collision can `merge`.",
                      {"stop", "log", "merge"}),
               number("distance", "For `ejection`: how far from the star an unbound body must be."),
               number("max", "For `distance`: the farthest that a body may be from the star."),
               number("min", "For `distance`: the nearest."),
               number("hill_radii", "For `close_encounter`: the separation, in mutual Hill radii.").defaults_to("1"),
               numbers("times", "For `radial_velocity`: when to measure.").instead_of("file"),
               file("file", "The same, from the column `time` of a CSV file.").instead_of("times"),
               number("when", "A condition on a system's variables.")}));
}

Option limits() {
  return section("limits", "Past these, a system stops and the others go on.",
                 {number("energy_error",
                         "Relative. If left out, 0.25 for `euler`, 0.05 for `midpoint` and `verlet`, "
                         "and otherwise 0.01."),
                  number("steps", "A system's own steps. If left out, 1e9 for a method that chooses them.")});
}

}  // namespace

Option options() {
  return section(
      "ensemble", "Many small gravitating systems, each on its own.",
      {number("systems", "How many. With `grid` or `table`, how many for each combination or row.")
           .defaults_to("1")
           .fixed(),
       grid().fixed(), file("table", "A CSV file with a system for each row. Its columns become variables.").fixed(),
       named("parameters", "Named numbers that are worked out, and drawn, for each system.", number("", "")).fixed(),
       number("G", "The gravitational constant.").defaults_to("1").instead_of("units").fixed(),
       choice("units", "In place of `G`. The year is 365.25 days.", {"au_msun_yr", "au_msun_day", "si"})
           .instead_of("G")
           .fixed(),
       bodies().instead_of("file").fixed(),
       file("file", "The systems, as Swarm-NG text or CSV, in place of `bodies`.").instead_of("bodies").fixed(),
       integrator(),
       choice("mapping", "What each thread of a GPU takes. It changes no result.", {"auto", "system", "body", "pair"})
           .defaults_to("auto"),
       number("systems_per_block", "On a GPU, in place of `compute.threads`.").defaults_to("auto"), forces(),
       flag("megno", "Whether to follow each system's MEGNO.").defaults_to("false").fixed(), monitors(), limits()});
}

}  // namespace sim::ensemble
