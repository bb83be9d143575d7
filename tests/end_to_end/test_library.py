"""The manual's examples of kernels and of the installed library."""

import re
import subprocess

from conftest import BINARY, ROOT


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]


def test_example_builds_against_the_installed_library(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(block("library.md", "cmake"))
    (tmp_path / "example.cpp").write_text(block("library.md", "cpp"))
    for command in (
        ["cmake", "--install", BINARY.parent, "--prefix", tmp_path / "installed"],
        ["cmake", "-S", ".", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={tmp_path / 'installed'}"],
        ["cmake", "--build", "build"],
        [tmp_path / "build" / "example", ROOT / "scenarios" / "particles" / "worm_like_chain.yaml"],
    ):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout == block("library.md", "text")


def test_scenario_in_the_page_on_kernels_cools_towards_equipartition(cpu):
    energy = cpu.run(block("kernels.md", "yaml")).table()["energy"]
    assert abs(energy[0] - 2) < 0.1
    assert abs(energy[-1] - 0.5) < 0.05
