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
