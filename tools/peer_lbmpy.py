#!/usr/bin/env python3
"""Times lbmpy, which generates waLBerla's kernels, beside sim on the same device.

lbmpy gets the easier job: D3Q19 BGK in single precision on a box with no walls. It needs `pip install lbmpy`, and
CuPy for a GPU.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pystencils
from lbmpy import LBMConfig, LBMOptimisation, LBStencil, Method, Stencil, create_lb_function

ROOT = Path(__file__).parents[1]


def lbmpy_mlups(size: int, steps: int, on_gpu: bool) -> float:
    target = pystencils.Target.GPU if on_gpu else pystencils.Target.CPU
    stencil = LBStencil(Stencil.D3Q19)
    data = pystencils.create_data_handling((size,) * 3, default_layout="fzyx", default_target=target)
    source, spare = (data.add_array(name, stencil.Q, dtype=np.float32, alignment=64) for name in ("source", "spare"))
    for name in ("source", "spare"):
        data.fill(name, 1e-3, ghost_layers=True)
    data.all_to_gpu()
    vectors = {"instruction_set": "best", "assume_aligned": True, "assume_inner_stride_one": True, "nontemporal": True}
    step = create_lb_function(
        lbm_config=LBMConfig(stencil=stencil, method=Method.SRT, relaxation_rate=1.7, compressible=True),
        lbm_optimisation=LBMOptimisation(symbolic_field=source, symbolic_temporary_field=spare, cse_global=True),
        config=pystencils.CreateKernelConfig(
            target=target,
            data_type="float32",
            default_number_float="float32",
            **({} if on_gpu else {"cpu_openmp": True, "cpu_vectorize_info": vectors}),
        ),
    )

    def timed_run() -> float:
        start = time.perf_counter()
        for _ in range(steps):
            data.run_kernel(step)
            data.swap("source", "spare")
        if on_gpu:
            data.gpu_arrays["source"][0, 0, 0].get()
        return time.perf_counter() - start

    return size**3 * steps / statistics.median(timed_run() for _ in range(3)) / 1e6


def sim_mlups(binary: Path, size: int, steps: int, backend: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "rates.json"
        flags = ["--set", f"parameters.N={size}", "--set", f"time.steps={steps}", "--backend", backend, "--quiet"]
        subprocess.run(
            [binary, "bench", ROOT / "scenarios/benchmarks/cavity.yaml", *flags, "--json", report], check=True
        )
        return float(json.loads(report.read_text())["benchmarks"][0]["rate"]["lattice"]) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--size", type=int, default=256)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--sim", type=Path, default=ROOT / "build" / "sim")
    options = parser.parse_args()
    ours = sim_mlups(options.sim, options.size, options.steps, options.backend)
    theirs = lbmpy_mlups(options.size, options.steps, options.backend == "cuda")
    print(
        f"{options.size}^3 on {options.backend}: sim {ours:.0f} MLUPS, lbmpy {theirs:.0f} MLUPS, {ours / theirs:.2f}x"
    )


if __name__ == "__main__":
    main()
