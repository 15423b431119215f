"""Signals, streams, links, and text that must stay text."""

import os
import re
import signal
import subprocess

import pytest

from tests.samples import NEGATE, X86, source
from tests.utc.test_faults import is_alive, wait_for

ODD_NAME = "::error::\x1b[31m\n::notice::a.ll"


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGQUIT])
@pytest.mark.parametrize(
    "words", [["update", "0.ll"], ["update", "0.ll", "1.ll"], ["lowering", "."]]
)
def test_a_signal_from_the_terminal_ends_the_tools(bench, user_env, number, words):
    llc = bench.tool("llc", f"echo $$ >> {bench.folder}/pids; exec sleep 600")
    pids = bench.write("", "pids")
    for name in ("0.ll", "1.ll"):
        bench.write(source(X86), name)
    with subprocess.Popen(
        ["utc", *words, "-j2", "--llc-binary", llc],
        cwd=bench.folder,
        env=user_env,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as child:
        wait_for(pids.read_text)
        os.killpg(child.pid, number)
    assert child.returncode == 128 + number
    assert not any(map(is_alive, pids.read_text().split()))


def test_ctrl_c_while_lit_loads_is_no_broken_configuration(checkout, inside, stale):
    checkout.add_build()
    checkout.append("llvm/test/lit.cfg.py", "raise KeyboardInterrupt\n")
    test = checkout.write("llvm/test/a.ll", stale)
    assert inside("utc", "update", test).returncode == 130 and test.read_text() == stale


@pytest.mark.parametrize("streams", ["<&- >&-", ">/dev/full 2>&-", "| true"])
def test_closed_streams_give_no_traceback(bench, command, stale, streams):
    bench.write(stale)
    commands = ["--help", "audit test.ll", "update --diff test.ll", "update test.ll"]
    done = command("sh", "-c", "; ".join(f"utc {each} {streams}" for each in commands))
    assert "Exception" not in done.stderr and "negl" in (bench.folder / "test.ll").read_text()


def test_a_closed_standard_input_is_no_empty_list(command):
    done = command("sh", "-c", "utc update --check - <&-")
    assert done.returncode == 2 and "closed" in done.stderr


@pytest.mark.parametrize(
    "words",
    [
        "update --check",
        "update --diff --format=github",
        "update --check --llc-binary=fake/llc",
        "audit",
        "audit --format=github",
        "lowering",
        "lowering --format=markdown",
        "matrix",
        "doctor --llvm-bin",
        "review --before empty.ll --after",
        "doctor . --",
    ],
)
def test_names_and_tools_words_stay_text(bench, utc, words):
    bench.tool("llc", r"printf '::warning::\033[31m\n' >&2; exit 1")
    bench.write("", "empty.ll")
    bench.write(source(X86, body=NEGATE.replace("negate", '"::\x1b[31m"')), ODD_NAME)
    done = utc(*words.split(), ODD_NAME)
    said = done.stdout + done.stderr
    assert "a.ll" in said and "\x1b" not in said
    assert not re.findall(r"^\s*::(?!\w+ file=%3A)", said, re.M)


def test_annotations_beyond_githubs_limit_are_counted(bench, utc):
    paths = [bench.write("", f"{n}.ll").name for n in range(12)]
    lines = utc("update", "--format=github", *paths).stdout.splitlines()
    assert sum(line.startswith("::error ") for line in lines) == 10
    assert "3 more errors left out" in lines[9] and lines[-1].startswith("11.ll:1: error")


@pytest.mark.parametrize("name", ["update", "fix"])
def test_a_hard_link_is_parted_with_a_warning(bench, utc, generated, name):
    stale = generated.replace("negl %eax", "negl %ecx")
    path, other = bench.write(stale), bench.folder / "other.ll"
    other.hardlink_to(path)
    done = utc(name, path, *(["--accept", path] if name == "fix" else []))
    assert done.returncode == 0 and "had a hard link" in done.stderr + done.stdout
    assert (path.read_text(), other.read_text()) == (generated, stale)


@pytest.mark.parametrize("ending", ["kill -KILL $$", "kill -TERM $$", "exit 137"])
@pytest.mark.parametrize("name", ["update", "lowering"])
def test_a_killed_compiler_is_no_verdict(bench, utc, name, ending):
    llc = bench.tool("llc", f"echo words >&2; {ending}")
    text = "; XFAIL: *\n" + source(f"not --crash {X86} 2>&1")
    done = utc(name, bench.write(text), "--llc-binary", llc)
    assert done.returncode == 2 and "llc was killed from outside" in done.stderr
