#!/usr/bin/env python3
"""Prints the rates of the lattice, particle and ensemble benchmarks, in million updates a second.

tools/make_lattice_inputs.py writes the files that wind_tunnel and rock need.
"""

from sim_commands import bench_rate, parser_with_sim, set_bodies

HERMITE = "ensemble.integrator.method=hermite", "parameters.steps_per_orbit=200", "time.steps=10000"
# Each is a scenario, and then what is set in it.
BENCHMARKS = {
    "cavity": ("cavity",),
    "cavity_256": ("cavity", "parameters.N=256"),
    "cavity_128": ("survey/square_cavity", "parameters.n=128^2", "parameters.steps=20000"),
    "bgk": ("cavity", "lattice.collision=bgk", "time.steps=1000"),
    "double": ("cavity", "compute.precision=double", "time.steps=500"),
    "cumulant": ("cavity", "lattice.collision=cumulant", "time.steps=1000"),
    "wind_tunnel": ("large/wind_tunnel", "time.steps=1000"),
    "rock": ("large/rock", "time.steps=1000"),
    "lennard_jones": ("lennard_jones",),
    "lennard_jones_32000": ("lennard_jones", "parameters.n=20"),
    "lennard_jones_1000": ("survey/small_liquid", "parameters.n=1000", "parameters.steps=10000"),
    "polymer_melt": ("polymer_melt",),
    "polymer_melt_32000": ("polymer_melt", "parameters.M=320"),
    "dpd": ("dpd",),
    **{f"wisdom_holman_{bodies}": ("planets", set_bodies(bodies)) for bodies in (3, 5, 9)},
    **{f"hermite_{bodies}": ("planets", set_bodies(bodies), *HERMITE) for bodies in (3, 5, 9)},
    **{f"few_systems_{bodies}": ("planets", set_bodies(bodies), "ensemble.systems=4096") for bodies in (3, 5, 9)},
}


def main() -> None:
    parser = parser_with_sim(__doc__)
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cuda")
    parser.add_argument("--only", nargs="+", choices=list(BENCHMARKS), default=list(BENCHMARKS), metavar="NAME")
    parser.add_argument("--runs", type=int, default=1, help="the median is taken over these")
    parser.add_argument("--set", action="append", default=[], metavar="PATH=VALUE", help="passed on to sim")
    options = parser.parse_args()
    for name in options.only:
        scenario, *assignments = BENCHMARKS[name]
        rate = bench_rate(options.sim, scenario, options.backend, *assignments, *options.set, runs=options.runs)
        print(f"{name:20}{rate / 1e6:12.1f}", flush=True)


if __name__ == "__main__":
    main()
