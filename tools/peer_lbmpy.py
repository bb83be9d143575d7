#!/usr/bin/env python3
"""Times lbmpy, which generates waLBerla's kernels, beside sim on the same device.

lbmpy gets the easier job: BGK in single precision on a box with no walls or wrapping. It needs
`pip install lbmpy==1.4 pystencils==1.4`, and CuPy for a GPU.
"""

import importlib
import math
import os
import statistics
import time
from pathlib import Path
from typing import Any

import numpy as np
import pystencils
from lbmpy import LBMConfig, LBMOptimisation, LBStencil, Method, Stencil, SubgridScaleModel, create_lb_function
from sim_commands import bench_rate, parser_with_sim
from survey_cases import compare_with

# The collision of each case of tools/survey.py, and how many scalars it carries.
BGK, TRT = {"method": Method.SRT}, {"method": Method.TRT}
SURVEY: dict[str, tuple[dict[str, Any], int]] = {
    "prime_box": (BGK, 0),
    "flat_slab": (TRT, 0),
    "upright_slab": (BGK, 0),
    "long_channel": (BGK, 0),
    "square_cavity": (BGK, 0),
    "plane_wake": (BGK, 0),
    "salt_and_heat": (BGK, 2),
    "sandstone": (TRT, 0),
    "bluff_body": (
        {
            "method": Method.CUMULANT,
            "stencil": LBStencil(Stencil.D3Q27),
            "subgrid_scale_model": (SubgridScaleModel.SMAGORINSKY, 0.1),
        },
        0,
    ),
}


def new_array(shape: tuple[int, ...], values: int, on_gpu: bool) -> Any:
    """With x fastest and a layer of ghosts, and with the first cell inside each row aligned."""
    arrays = importlib.import_module("cupy") if on_gpu else np
    line = 32 if on_gpu and shape[0] >= 32 else 1 if on_gpu else 16
    padded = (values, *(side + 2 for side in shape[:0:-1]), math.ceil((shape[0] + 2) / line) * line)
    numbers = arrays.full(math.prod(padded) + line, 1e-3, dtype=np.float32)
    start = -((numbers.data.ptr if on_gpu else numbers.ctypes.data) // 4 + 1) % line
    return numbers[start : start + math.prod(padded)].reshape(padded)[..., : shape[0] + 2].T


def lbmpy_seconds(shape: tuple[int, ...], steps: int, collision: dict[str, Any], on_gpu: bool = False) -> float:
    target = pystencils.Target.GPU if on_gpu else pystencils.Target.CPU
    stencil = LBStencil(Stencil.D3Q19 if len(shape) == 3 else Stencil.D2Q9)
    config = LBMConfig(**{"stencil": stencil, "relaxation_rate": 1.7, "compressible": True} | collision)
    source, spare = (new_array(shape, config.stencil.Q, on_gpu) for _ in range(2))
    fields = {
        role: pystencils.Field.create_from_numpy_array(name, array, index_dimensions=1)
        for role, name, array in (("symbolic_field", "source", source), ("symbolic_temporary_field", "spare", spare))
    }
    vectors = {"instruction_set": "best", "assume_aligned": True, "assume_inner_stride_one": True}
    vectors["nontemporal"] = math.prod(shape) > 2e5 and shape[0] >= 16
    step = create_lb_function(
        lbm_config=config,
        lbm_optimisation=LBMOptimisation(**fields, cse_global=True),
        config=pystencils.CreateKernelConfig(
            target=target,
            data_type="float32",
            default_number_float="float32",
            **({} if on_gpu else {"cpu_openmp": True, "cpu_vectorize_info": vectors}),
        ),
    )
    clock = time.process_time if os.environ.get("OMP_NUM_THREADS") == "1" and not on_gpu else time.perf_counter

    def timed_run() -> float:
        start = clock()
        for turn in range(steps):
            step(source=(source, spare)[turn % 2], spare=(spare, source)[turn % 2])
        # This waits for a GPU.
        float(source.flat[0])
        return clock() - start

    return statistics.median(timed_run() for _ in range(3))


def survey_seconds(name: str, run: dict[str, Any]) -> float:
    on_gpu = run["backend"] == "cuda"
    shape = tuple(int(side) for side in run["derived"]["cells"].split("=")[0].split("x"))
    collision, scalars = SURVEY[name]
    seconds = lbmpy_seconds(shape, run["steps"], collision, on_gpu)
    if scalars > 0:
        seconds += scalars * lbmpy_seconds(shape, run["steps"], BGK | {"stencil": LBStencil(Stencil.D3Q7)}, on_gpu)
    return seconds


def main() -> None:
    parser = parser_with_sim(__doc__)
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--size", type=int, default=256)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--survey", type=Path, help="time the cases in this file of tools/survey.py instead")
    options = parser.parse_args()
    if options.survey:
        return compare_with("lbmpy", options.survey, SURVEY, survey_seconds)
    on_gpu = options.backend == "cuda"
    sets = f"parameters.N={options.size}", f"time.steps={options.steps}"
    ours = bench_rate(options.sim, "cavity", options.backend, *sets) / 1e6
    theirs = options.size**3 * options.steps / lbmpy_seconds((options.size,) * 3, options.steps, BGK, on_gpu) / 1e6
    print(
        f"{options.size}^3 on {options.backend}: sim {ours:.0f} MLUPS, lbmpy {theirs:.0f} MLUPS, {ours / theirs:.2f}x"
    )


if __name__ == "__main__":
    main()
