#include "coupling/options.hpp"

namespace sim::coupling {

scenario::Option options() {
  using namespace scenario::declare;
  return section(
      "coupling", "How the particles and a lattice [move each other](coupling.md).",
      {choice("method", "`none` leaves only the lattice's solids and scalars.",
              {"none", "friction", "immersed_boundary", "tracer"})
           .defaults_to("friction")
           .fixed(),
       number("friction", "The force for each unit of slip. A formula of the particle and the time."),
       number("temperature", "Of the particles and the fluid alike, in place of `lattice.temperature`."),
       number("points",
              "How many cells a particle touches along each axis: 2, 3 or 4. If left out, 4 for `immersed_boundary` "
              "and 2 otherwise.")
           .fixed(),
       number("substeps", "How many steps the particles take to each of the fluid's.").defaults_to("1").fixed()});
}

}  // namespace sim::coupling
