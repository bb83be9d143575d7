"""What NVRTC's assembler makes of the kernels, which needs no GPU to see."""

import struct
from collections import defaultdict

import pytest
from test_lattice_streams import FLOW
from test_reproducibility import CASES, VARIED


def instructions_of_kernels(cubin):
    """Yields each kernel's instructions, as pairs of 64-bit words."""
    (table,) = struct.unpack_from("<Q", cubin, 0x28)
    count, of_names = struct.unpack_from("<2H", cubin, 0x3C)
    sections = [struct.unpack_from("<I20x2Q", cubin, table + 64 * number) for number in range(count)]
    for name, start, size in sections:
        if cubin.startswith(b".text.", sections[of_names][1] + name):
            yield struct.iter_unpack("<2Q", cubin[start : start + size])


@pytest.mark.parametrize(("scenario", "settings"), [(FLOW, []), (VARIED, CASES["open"])], ids=["scalar", "open"])
def test_no_predicates_are_unpacked_from_two_bytes_of_one_register(cpu, scenario, settings):
    """CUDA 13.0 can confuse them, which made scalars wrong beside walls. See word::test_for."""
    flags = [part for setting in settings for part in ("--set", setting)]
    cache = cpu.folder / "cache"
    done = cpu.command("compile", cpu.write(scenario), *flags, "--arch", "sm_90", env={"SIM_CACHE_DIR": str(cache)})
    if "without the CUDA toolkit" in done.stderr:
        pytest.skip("built without CUDA")
    entries = [path.read_bytes() for path in cache.rglob("*") if path.is_file()]
    kernels = [each for entry in entries for each in instructions_of_kernels(entry[entry.index(b"\x7fELF") :])]
    assert len(kernels) > 10, done.stderr
    register_to_predicates = 0x804
    for kernel in kernels:
        bytes_read = defaultdict(set)
        for low, high in kernel:
            if low & 0xFFF == register_to_predicates:
                bytes_read[low >> 24 & 0xFF].add(high >> 12 & 3)
        assert all(len(each) == 1 for each in bytes_read.values())
