"""Programs, interrupts and the pool, apart from any test file."""

import os
import signal
import threading
import time
from contextlib import closing, suppress

import pytest

from utc.system import interrupts, process
from utc.system.workers import Pool

MORE_THAN_A_PIPE_HOLDS = bytes(range(256)) * 20_000


def test_a_program_may_print_while_it_reads():
    assert process.run(["cat"], stdin=MORE_THAN_A_PIPE_HOLDS) == (0, MORE_THAN_A_PIPE_HOLDS, b"")


def test_a_program_need_not_read_all_its_input():
    assert process.run(["head", "-c3"], stdin=MORE_THAN_A_PIPE_HOLDS) == (0, b"\0\1\2", b"")


def test_a_program_that_never_reads_still_times_out():
    with pytest.raises(process.LimitExceeded, match="timed out"):
        process.run(["sleep", "600"], stdin=MORE_THAN_A_PIPE_HOLDS, timeout=0.2)


def test_output_is_whole_across_naps_and_after_one_stream_is_closed():
    script = "echo a; echo x >&2; exec 2>&-; sleep 0.3; echo b; exit 3"
    assert process.run(["sh", "-c", script]) == (3, b"a\nb\n", b"x\n")


def test_pipes_that_cannot_grow_do_as_well(monkeypatch):
    monkeypatch.delattr("fcntl.F_SETPIPE_SZ", raising=False)
    assert process.run(["cat"], stdin=MORE_THAN_A_PIPE_HOLDS).stdout == MORE_THAN_A_PIPE_HOLDS


def test_no_input_is_an_empty_one():
    assert process.run(["cat"]) == (0, b"", b"")


@pytest.fixture
def events():
    """A list to which SIGHUP adds itself."""
    seen = []
    before = signal.signal(signal.SIGHUP, lambda number, frame: seen.append("signal"))
    yield seen
    signal.signal(signal.SIGHUP, before)


def test_a_deferred_signal_comes_afterwards(events):
    handler = signal.getsignal(signal.SIGHUP)
    with interrupts.deferred():
        signal.raise_signal(signal.SIGHUP)
        events.append("done")
    assert events == ["done", "signal"]
    assert signal.getsignal(signal.SIGHUP) is handler


def test_between_two_deferrals_a_signal_comes_at_once(events):
    with interrupts.deferrable():
        with interrupts.deferred():
            events.append("first")
        signal.raise_signal(signal.SIGHUP)
        events.append("second")
    assert events == ["first", "signal", "second"]


@pytest.mark.parametrize("files", [1, 2, 7])
def test_the_longest_and_the_last_file_run_their_commands_side_by_side(files):
    pool = Pool(2)

    def work(file):
        together = threading.Barrier(2 if file in (0, files - 1) else 1, timeout=60)

        def command(number):
            together.wait()
            return file, number

        return pool.map(command, [0, 1])

    results = sorted(pool.each_file(work, range(files), if_killed=pytest.fail))
    assert results == [[(file, 0), (file, 1)] for file in range(files)]


def test_a_killed_worker_costs_only_its_own_file():
    def work(file):
        if file == 2:
            os.kill(os.getpid(), signal.SIGKILL)
        return file

    assert sorted(Pool(2).each_file(work, range(5), lambda file: -file)) == [-2, 0, 1, 3, 4]


def test_a_worker_that_loses_its_interrupt_still_ends_its_tool(tmp_path):
    started, finished = tmp_path / "started", tmp_path / "finished"

    def work(file):
        if file == 0:
            while not started.exists():
                time.sleep(0.01)
            return file
        with suppress(KeyboardInterrupt):  # As a finalizer does.
            process.run(["sh", "-c", f"touch {started}; sleep 20"])
        return process.run(["sh", "-c", f"sleep 20; touch {finished}"])

    with closing(Pool(2).each_file(work, range(2), if_killed=pytest.fail)) as results:
        assert next(results) == 0
    assert not finished.exists()
