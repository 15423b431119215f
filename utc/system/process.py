"""Run one program, within limits of time and output, leaving no process behind."""

import os
import select
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO, NamedTuple

DEFAULT_TIMEOUT = 300.0
MAX_OUTPUT = 256 * 2**20

_running: set[int] = set()


class Finished(NamedTuple):
    status: int
    """The exit status, or minus the signal that ended the program."""
    stdout: bytes
    stderr: bytes


class LimitExceeded(Exception):
    """The program was stopped. The argument completes a sentence about it."""


def run(
    argv: Sequence[str],
    *,
    stdin: bytes | int = b"",
    stdout: int = subprocess.PIPE,
    stderr: int = subprocess.PIPE,
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Finished:
    """Run `argv` in a process group of its own. Raises `OSError` if it cannot start."""
    data = stdin if isinstance(stdin, bytes) else b""
    source = stdin if isinstance(stdin, int) else subprocess.PIPE if data else subprocess.DEVNULL
    with subprocess.Popen(
        argv,
        bufsize=0,
        stdin=source,
        stdout=stdout,
        stderr=stderr,
        cwd=cwd,
        env=env,
        start_new_session=True,
    ) as child:
        _running.add(child.pid)
        try:
            deadline = time.monotonic() + timeout
            output, errors = _exchange(child, data, deadline)
            return Finished(_wait(child, max(deadline - time.monotonic(), 0.1)), output, errors)
        except (subprocess.TimeoutExpired, TimeoutError):
            raise LimitExceeded(f"timed out after {timeout:g} s") from None
        finally:
            if child.returncode is None:
                _kill_group(child.pid)
            _running.discard(child.pid)


def kill_all() -> None:
    """End every program that any thread is running."""
    for group in list(_running):
        _kill_group(group)


def _kill_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _exchange(child: "subprocess.Popen[bytes]", data: bytes, deadline: float) -> list[bytes]:
    """Like `communicate`, which cannot limit how much it reads."""
    received: dict[int, list[bytes]] = {
        stream.fileno(): [] for stream in (child.stdout, child.stderr) if stream
    }
    poller = select.poll()
    for descriptor in received:
        poller.register(descriptor, select.POLLIN)
    open_count, size, unsent = len(received), 0, memoryview(data)
    if child.stdin:
        os.set_blocking(child.stdin.fileno(), False)
        poller.register(child.stdin, select.POLLOUT)
        open_count += 1
    while open_count:
        remaining = deadline - time.monotonic()
        if remaining <= 0:
            raise TimeoutError
        for descriptor, _ in poller.poll(min(remaining, 3600) * 1000):
            if descriptor in received:
                chunk = os.read(descriptor, 1 << 16)
                received[descriptor].append(chunk)
                size += len(chunk)
                done = not chunk
            else:
                assert child.stdin
                unsent = _feed(child.stdin, unsent)
                done = not unsent
            if done:
                poller.unregister(descriptor)
                open_count -= 1
        if size > MAX_OUTPUT:
            raise LimitExceeded(f"printed more than the limit of {MAX_OUTPUT >> 20} MiB")
    streams = (child.stdout, child.stderr)
    return [b"".join(received[stream.fileno()]) if stream else b"" for stream in streams]


def _wait(child: "subprocess.Popen[bytes]", timeout: float) -> int:
    """`wait` with a timeout naps between looks, which idles a core; Linux can wake us instead."""
    if child.poll() is None:
        with suppress(AttributeError, OSError), open(os.pidfd_open(child.pid), "rb", 0) as ending:
            poller = select.poll()
            poller.register(ending, select.POLLIN)
            poller.poll(10)
    return child.wait(timeout)


def _feed(stream: IO[bytes], unsent: memoryview) -> memoryview:
    try:
        unsent = unsent[os.write(stream.fileno(), unsent) :]
    except BrokenPipeError:
        unsent = unsent[:0]
    if not unsent:
        stream.close()
    return unsent
