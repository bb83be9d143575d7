"""What the ensemble's tests share."""

import h5py
import numpy as np
import pytest

FIXED = ["wisdom_holman", "hermite", "gauss_legendre", "verlet", "midpoint", "euler"]
ADAPTIVE = ["gauss_radau", "hermite_adaptive", "cash_karp"]

# Each number of bodies is another kernel for each method, so most tests have three.
PAIR = """\
time: {dt: 0.02, end: 20}
ensemble:
  systems: 11
  bodies:
    star: {mass: 1, radius: 0.01}
    b: {mass: 1e-3, a: 1, e: "uniform(0, 0.3)", inc: 0.1, arg_peri: 1, mean_anomaly: "uniform(0, 2*pi)"}
    c: {mass: 5e-4, a: 2.5, e: 0.1, inc: 0.2, node: 2, mean_anomaly: "uniform(0, 2*pi)"}
"""


def method(name):
    return f"ensemble.integrator.method={name}"


def systems(run):
    return run.table("systems")


def events(run, monitor=None):
    table = run.table("events")
    wanted = [monitor in (None, name) for name in table["monitor"]]
    return {name: column[wanted] for name, column in table.items()}


def frames(run, name="position"):
    with h5py.File(run.folder / "ensemble.h5") as file:
        return file[name][:]


def states(run):
    """[time, system, body, x y z vx vy vz]"""
    return np.concatenate([frames(run), frames(run, "velocity")], axis=-1)


def in_rebound(run, system):
    """One system's start, for IAS15."""
    simulation = pytest.importorskip("rebound").Simulation()
    for mass, (x, y, z, vx, vy, vz) in zip(frames(run, "mass")[0, system], states(run)[0, system], strict=True):
        simulation.add(m=mass, x=x, y=y, z=z, vx=vx, vy=vy, vz=vz)
    return simulation


def state_at(simulation, time):
    simulation.integrate(time)
    return np.array([[*body.xyz, *body.vxyz] for body in simulation.particles])


def by_rebound(run):
    """Where IAS15 has each system at the run's end."""
    return np.array([state_at(in_rebound(run, i), frames(run, "time")[-1]) for i in range(frames(run).shape[1])])
