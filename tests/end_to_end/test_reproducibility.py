"""What must change no bit, and what must agree to rounding."""

import numpy as np
import pytest
from conftest import HAS_GPU, thorough

# Prime sizes, every kind of mask, and walls and forces that vary.
VARIED = """
parameters: {nx: 37, ny: 19, nz: 11}
box: {size: [nx, ny, nz], periodic: [x, z]}
time: {dt: 0.5, steps: 31}
lattice:
  spacing: 1
  viscosity: 0.03
  collision: regularized
  acceleration: [1e-4*sin(y + t), 0, 1e-4*x/nx]
  initial: {velocity: ["normal(0, 0.01)", 0.02*sin(2*pi*x/nx), 0], pressure: "uniform(0, 1e-3)"}
  faces:
    y+: {velocity: [0.05*cos(0.1*t), 0, 0.001*x]}
  masks:
    gel: {type: fluid, viscosity: 0.2, where: x > 30}
    ball: {type: wall, where: (x - 2)^2 + (y - 9)^2 + z^2 < 20, velocity: [0, 0.01, 0]}
    grit: {type: wall, where: "uniform(0, 1) < 0.02"}
observe:
  values:
    mass: lattice.mass
    energy: lattice.kinetic_energy
    top: lattice.max_speed
    swirl: mean(vorticity over cells)
"""
CASES = {
    "moments": [],
    "mixed": ["lattice.masks.gel.collision=trt", "lattice.stencil=D3Q27", "compute.precision=double"],
    "open": [
        "box.periodic=[]",
        "lattice.faces.x-={type: inlet, velocity: [0.02 + 1e-3*y*sin(t), 0, 0]}",
        "lattice.faces.x+={type: outlet, pressure: 1e-5*y}",
        "lattice.faces.y-={type: slip}",
        "lattice.faces.z-={type: outlet}",
        "lattice.faces.z+={type: slip}",
        "lattice.collision=cumulant",
        "lattice.smagorinsky=0.1",
        "lattice.masks.gel={type: porous, permeability: 2, viscosity: 0.1*(1 + T)^0.7*exp(T/9), where: x > 30}",
        "lattice.scalars={T: {diffusivity: 0.05, initial: y/ny, source: -0.01*T, values: {ball: 2, y-: 1}}}",
        "observe.values.drag=ball.force_x + gel.torque_z + mean(T over cells)",
    ],
    "flat": [
        "box={size: [nx, ny], periodic: [x]}",
        "lattice.faces.y-={type: slip}",
        "parameters.nx=293",
        "lattice.acceleration.2=0",
        "lattice.faces.y+.velocity.2=0",
    ],
}
CHANGES = {
    "reference": (["lattice.steps_per_sweep=0"], []),
    "unfused": (["lattice.steps_per_sweep=1"], ["--cpu-threads", "1"]),
    "deeply fused": (["lattice.steps_per_sweep=3"], ["--cpu-threads", "3"]),
    "fzyx": (["lattice.layout=fzyx"], ["--blocks", "3", "--threads", "77"]),
    "zyxf": (["lattice.layout=zyxf"], ["--blocks", "1000", "--threads", "1024"]),
    "sparse": (["lattice.layout=sparse"], ["--blocks", "7"]),
    "one thread": ([], ["--blocks", "5", "--threads", "1"]),
    "cadence": (["observe.every=3", "output.every=5"], []),
}


def final_state(run):
    last_row = np.array([column[-1] for column in run.table().values()])
    return [run.field("velocity")[-1].tobytes(), run.field("pressure")[-1].tobytes(), last_row.tobytes()]


@pytest.mark.parametrize(
    ("case", "change"),
    [
        thorough(case, change) if change == "zyxf" and case != "moments" else (case, change)
        for case in CASES
        for change in CHANGES
    ],
)
def test_no_bit_changes(sim, case, change):
    settings, flags = CHANGES[change]
    usual = sim.run(VARIED, *CASES[case])
    assert usual.table()["energy"][-1] > 0
    assert final_state(sim.run(VARIED, *CASES[case], *settings, flags=flags)) == final_state(usual)


@pytest.mark.parametrize(
    "size", [(1, 2, 1), (2, 3, 5), thorough((3, 40, 2)), (33, 13, 131), thorough((270, 2, 3))], ids=str
)
def test_any_box_size_equals_the_reference(sim, size):
    settings = [f"parameters.n{axis}={length}" for axis, length in zip("xyz", size, strict=True)]
    settings += ["lattice.faces.y+.velocity.2=x/nx/50"]
    reference = sim.run(VARIED, *settings, "lattice.steps_per_sweep=0")
    assert final_state(sim.run(VARIED, *settings)) == final_state(reference)


def test_a_shallow_box_under_a_warm_moving_lid_equals_the_reference(sim):
    settings = ["parameters.nz=3", "box.periodic=[x]", "lattice.faces.z+.velocity=[0.03, 1e-3*x, 0]"]
    settings += ["lattice.scalars.T={diffusivity: 0.05, initial: 0, values: {z+: 1}}"]
    settings += ["observe.values.heat=mean(T over cells)"]
    reference = sim.run(VARIED, *settings, "lattice.steps_per_sweep=0")
    assert reference.table()["heat"][-1] > 0.3
    assert final_state(sim.run(VARIED, *settings, "lattice.steps_per_sweep=2")) == final_state(reference)


@pytest.mark.parametrize(
    "settings", [CASES["open"], ["lattice.masks={}", "box.periodic=[z]"]], ids=["open", "between walls"]
)
def test_a_flat_box_equals_the_reference(sim, settings):
    settings = [*settings, "parameters={nx: 50, ny: 23, nz: 5}"]
    reference = final_state(sim.run(VARIED, *settings, "lattice.steps_per_sweep=0"))
    assert final_state(sim.run(VARIED, *settings)) == reference
    assert final_state(sim.run(VARIED, *settings, "lattice.steps_per_sweep=4", flags=["--threads", "48"])) == reference


@pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
@pytest.mark.parametrize(("nx", "ny", "is_open"), [(3, 2, False), (41, 23, True)])
def test_patches_and_their_trials_equal_the_reference(cpu, tmp_path, nx, ny, is_open):
    settings = [*CASES["flat"], f"parameters={{nx: {nx}, ny: {ny}}}", "lattice.faces.y+.velocity.0=0.01*cos(0.1*t)"]
    if is_open:
        flat = [each.replace(", 0, 0]", ", 0]") for each in CASES["open"] if "faces.z" not in each]
        settings += [each for each in flat if "cumulant" not in each]
    settings.append("time.steps=2500")
    reference = cpu.run(VARIED, *settings, "lattice.steps_per_sweep=0", backend="cuda")
    tuned = cpu.run(VARIED, *settings, backend="cuda", env={"SIM_CACHE_DIR": str(tmp_path / "cache")})
    assert final_state(tuned) == final_state(reference)


def test_skipping_solid_tiles_changes_no_bit(sim):
    settings = ["lattice.masks.grit.where=y < 13 and x < 35", "lattice.layout=fzyx"]
    reference = sim.run(VARIED, *settings, "lattice.steps_per_sweep=0")
    assert final_state(sim.run(VARIED, *settings, flags=["--threads", "64"])) == final_state(reference)


def test_launch_shape_is_honoured(sim):
    run = sim.run(VARIED, "compute.lattice.threads=64", flags=["--blocks", "3", "--threads", "77"])
    assert run.record["stages"][0]["placement"]["lattice"] == {"backend": sim.backend, "blocks": 3, "threads": 77}


@pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
@pytest.mark.parametrize("case", CASES)
def test_cpu_and_gpu_agree_to_rounding(cpu, case):
    runs = [cpu.run(VARIED, *CASES[case], "time.steps=300", backend=backend) for backend in ("cpu", "cuda")]
    on_cpu, on_gpu = (run.field("velocity")[-1] for run in runs)
    assert np.linalg.norm(on_gpu - on_cpu) < 20 * np.finfo(on_cpu.dtype).eps * np.linalg.norm(on_cpu)
