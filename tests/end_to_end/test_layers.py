"""The direction of includes, as docs/architecture.md has it."""

import re

from conftest import ROOT

ENGINES = ["lattice", "particles", "ensemble", "objects"]
LAYERS = [
    ["core"],
    ["formula"],
    ["scenario"],
    ["device"],
    ["parallel"],
    ["io"],
    ["sets"],
    ENGINES,
    ["coupling"],
    ["run"],
    ["report", "regression"],
]
HEIGHT = {folder: height for height, layer in enumerate(LAYERS) for folder in layer}
INCLUDES = [
    (path.relative_to(ROOT / "lib"), name)
    for path in (ROOT / "lib").rglob("*.[ch]pp")
    for name in re.findall(r'^#include ("[^"]+|<[^>]+)', path.read_text(), re.MULTILINE)
]


def test_a_folder_includes_only_those_below_it():
    pairs = {(path.parts[0], name[1:].split("/")[0]) for path, name in INCLUDES if name[0] == '"'}
    assert ("run", "lattice") in pairs
    assert [(user, used) for user, used in pairs if user != used and HEIGHT[user] <= HEIGHT[used]] == []


def test_only_the_cuda_backend_includes_cuda():
    assert {str(path.parent) for path, name in INCLUDES if re.match("<(cuda|nvrtc)", name)} == {"device/cuda"}


def test_only_one_file_includes_mpi():
    assert {str(path) for path, name in INCLUDES if name.startswith("<mpi")} == {"parallel/mpi_transport.cpp"}
