"""Input past a stated limit is refused with little memory."""

import resource

import pytest
from conftest import CAVITY

ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 60))


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))


@pytest.mark.memory_cap
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (CAVITY + "#" * (5 << 20), "MB"),
        ("a: " + "[" * 1_000_000, "nested"),
        (ALIASES, "aliases"),
        ("a: &a [*a]", "alias"),
        (CAVITY + "seed: 1" + " + 1" * 5000, "characters"),
        (CAVITY + "seed: " + "(" * 5000 + "1" + ")" * 5000, "nested"),
    ],
    ids=["size", "nesting", "aliases", "cycle", "formula length", "formula nesting"],
)
def test_scenario_past_a_limit_is_refused(cpu, text, expected):
    assert expected in cpu.run(text, status=2, preexec_fn=cap_memory).stderr


@pytest.mark.memory_cap
def test_stages_do_not_each_hold_the_long_lists(cpu):
    stages = [{"steps": 1, "set": {"parameters.K": k}} for k in range(600)]
    scenario = cpu.write(
        f"""\
parameters: {{K: 1}}
box: {{size: [50, 50]}}
time: {{dt: 0.01}}
particles:
  types: {{A: {{}}}}
  create: [{{positions: {[[i % 50, i // 50] for i in range(2000)]}}}]
  bonds: {{link: {{potential: harmonic, k: K, r0: 1, members: {[[i, i + 1] for i in range(0, 2000, 2)]}}}}}
stages: {stages}
"""
    )
    done = cpu.command("check", scenario, "--backend", "cpu", preexec_fn=cap_memory, env={"OMP_NUM_THREADS": "1"})
    assert "1000 bonds" in done.stdout, done.stderr
