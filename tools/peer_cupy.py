#!/usr/bin/env python3
"""Times users' kernels on a GPU beside the card's copy bandwidth, and beside CuPy. It needs CuPy.

CuPy takes the noisy oscillators' step in one hand-written kernel, launched for each step. Like sim, it keeps the state
in double precision and draws a single-precision normal number from Philox inside the kernel, with no state in memory.
"""

import math
import statistics
import time
from collections.abc import Callable

import cupy as cp
import numpy as np
from sim_commands import bench_rate, parser_with_sim

STREAMED_BYTES = 32
K, DAMPING, TEMPERATURE, DT = 4.0, 1.0, 0.5, 0.005

OSCILLATE = r"""
extern "C" __global__ void oscillate(double* q, double* p, unsigned count, unsigned step, double k, double damping,
                                     double kick, double dt) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= count) return;
  uint4 c = {id, 0, step, 0};
#pragma unroll
  for (unsigned round = 0; round < 10; ++round) {
    c = {__umulhi(c.z, 0xCD9E8D57) ^ c.y ^ (1 + round * 0x9E3779B9), c.z * 0xCD9E8D57,
         __umulhi(c.x, 0xD2511F53) ^ c.w ^ (round * 0xBB67AE85), c.x * 0xD2511F53};
  }
  const float normal = sqrtf(-2 * logf(c.x * 0x1p-32f + 0x1p-33f)) * cospif(c.y * 0x1p-31f);
  const double momentum = p[id] + (-k * q[id] - damping * p[id]) * dt + kick * normal;
  p[id] = momentum;
  q[id] += momentum * dt;
}
"""


def median_seconds(work: Callable[[], None]) -> float:
    def timed() -> float:
        start = time.perf_counter()
        work()
        cp.cuda.runtime.deviceSynchronize()
        return time.perf_counter() - start

    timed()
    return statistics.median(timed() for _ in range(3))


def copy_bandwidth(count: int) -> float:
    """Bytes read and written in a second by the driver's own copy, of as much memory as the objects take."""
    copies = 50
    source, destination = cp.ones(2 * count), cp.empty(2 * count)

    def copy() -> None:
        for _ in range(copies):
            destination.data.copy_from_device_async(source.data, source.nbytes)

    return float(2 * source.nbytes * copies / median_seconds(copy))


def cupy_rate(count: int, steps: int) -> float:
    kernel = cp.RawKernel(OSCILLATE, "oscillate", options=("--std=c++17",))
    q, p = cp.zeros(count), cp.zeros(count)
    threads = 256
    numbers = tuple(map(np.float64, (K, DAMPING, math.sqrt(2 * DAMPING * TEMPERATURE * DT), DT)))
    size, blocks = np.uint32(count), (math.ceil(count / threads),)

    def take_steps() -> None:
        for step in range(steps):
            kernel(blocks, (threads,), (q, p, size, np.uint32(step), *numbers))

    rate = count * steps / median_seconds(take_steps)
    if not math.isclose(float(cp.mean(p * p)), TEMPERATURE, rel_tol=0.05):
        raise SystemExit("CuPy's oscillators missed equipartition")
    return rate


def main() -> None:
    parser = parser_with_sim(__doc__)
    parser.add_argument("--streamed", type=int, default=100_000_000)
    parser.add_argument("--oscillators", type=int, nargs="+", default=[10_000, 1_000_000, 10_000_000])
    options = parser.parse_args()
    ours = STREAMED_BYTES * bench_rate(options.sim, "streaming", "cuda", f"parameters.N={options.streamed}")
    copy = copy_bandwidth(options.streamed)
    print(f"streaming {options.streamed}: sim {ours / 1e9:.0f} GB/s, copy {copy / 1e9:.0f} GB/s, {ours / copy:.1%}")
    for count in options.oscillators:
        ours = bench_rate(options.sim, "oscillators", "cuda", f"parameters.N={count}")
        theirs = cupy_rate(count, 2000)
        print(f"{count} oscillators: sim {ours / 1e9:.1f} G steps/s, CuPy {theirs / 1e9:.1f}, {ours / theirs:.2f}x")


if __name__ == "__main__":
    main()
