import sys
from pathlib import Path

import pytest

import utc

NOT = Path(utc.__file__).parent / "programs" / "fallback" / "not"


@pytest.fixture
def run_not(command):
    return lambda *words, **options: command(
        NOT, *words, env={"UTC_PYTHON": sys.executable}, **options
    )


@pytest.mark.parametrize(
    ("script", "plain", "with_crash"),
    [("exit 0", 1, 1), ("exit 1", 0, 1), ("exit 134", 0, 1), ("kill -ABRT $$", 1, 0)],
)
def test_a_failure_and_a_crash_are_told_apart(run_not, script, plain, with_crash):
    assert run_not("sh", "-c", script).returncode == plain
    assert run_not("--crash", "sh", "-c", script).returncode == with_crash


@pytest.mark.parametrize("words", [(), ("--crash",), ("no-such-tool",), ("--crash", "no-such")])
def test_a_program_that_never_ran_has_not_failed(run_not, words):
    done = run_not(*words)
    assert done.returncode == 1
    assert done.stderr.startswith("not: ")


def test_the_streams_pass_through(run_not):
    done = run_not("sh", "-c", "cat; echo aside >&2; exit 3", stdin="text")
    assert (done.returncode, done.stdout, done.stderr) == (0, "text", "aside\n")
