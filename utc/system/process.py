"""Run one program, within limits of time and output, leaving no process behind."""

import os
import select
import selectors
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from checkgen.problems import Problem

DEFAULT_TIMEOUT = 300.0
MAX_OUTPUT = 256 * 2**20
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)

# No fault of a program raises these.
_FROM_OUTSIDE = (signal.SIGKILL, *STOP_SIGNALS)
_KILLED_IN_WRAPPER = {128 + each: each for each in (signal.SIGKILL, signal.SIGTERM)}

_running: set[int] = set()


class Finished(NamedTuple):
    status: int
    """The exit status, or minus the signal that ended the program."""
    stdout: bytes
    stderr: bytes


class LimitExceeded(Exception):
    """The program was stopped. The argument completes a sentence about it."""


class Killed(Problem):
    """Someone else stopped the program, so its end is no verdict on its input."""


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
    with _readable(stdin) as source, ExitStack() as started:
        with _interrupts_deferred():
            child = subprocess.Popen(
                argv,
                bufsize=0,
                stdin=source,
                stdout=stdout,
                stderr=stderr,
                cwd=cwd,
                env=env,
                start_new_session=True,
            )
            started.enter_context(child)
            started.callback(_end, child)
            _running.add(child.pid)
        try:
            deadline = time.monotonic() + timeout
            output, errors = _collect(child, deadline)
            status = _wait(child, max(deadline - time.monotonic(), 0.1))
        except (subprocess.TimeoutExpired, TimeoutError):
            raise LimitExceeded(f"timed out after {timeout:g} s") from None
    if (number := _KILLED_IN_WRAPPER.get(status, -status)) in _FROM_OUTSIDE:
        name, sent = os.path.basename(argv[0]), signal.Signals(number).name
        advice = "If memory ran out, run again with fewer jobs: -j N."
        raise Killed(f"{name} was killed from outside, by signal {sent}", detail=advice)
    return Finished(status, output, errors)


def ask(
    argv: Sequence[str],
    stdin: bytes = b"",
    timeout: float = 60,
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
) -> Finished:
    """Like `run`, for a tool that utc itself needs. Raises `Problem` if it gives no answer."""
    try:
        return run(argv, stdin=stdin, timeout=timeout, cwd=cwd, env=env)
    except OSError as error:
        raise Problem(f"cannot run {argv[0]}: {error.strerror}") from None
    except LimitExceeded as limit:
        raise Problem(f"{argv[0]} {limit}") from None


def kill_all() -> None:
    """End every program that any thread is running."""
    for group in list(_running):
        _kill_group(group)


def _end(child: "subprocess.Popen[bytes]") -> None:
    if child.returncode is None:
        _kill_group(child.pid)
    _running.discard(child.pid)


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """One that came while a program starts would leave it running. A mask would be inherited."""
    is_main = threading.current_thread() is threading.main_thread()
    handlers = {n: h for n in STOP_SIGNALS if is_main and callable(h := signal.getsignal(n))}
    pending: list[int] = []
    for number in handlers:
        signal.signal(number, lambda number, frame: pending.append(number))
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for each in pending:
            signal.raise_signal(each)


def _kill_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


@contextmanager
def _readable(stdin: bytes | int) -> Iterator[int]:
    """From a file, a program can take its input at any pace."""
    if isinstance(stdin, int) or not stdin:
        yield stdin if isinstance(stdin, int) else subprocess.DEVNULL
        return
    with tempfile.TemporaryFile() as file:
        file.write(stdin)
        file.seek(0)
        yield file.fileno()


def _collect(child: "subprocess.Popen[bytes]", deadline: float) -> list[bytes]:
    """Like `communicate`, which cannot limit how much it reads."""
    streams = (child.stdout, child.stderr)
    received = {stream.fileno(): bytearray() for stream in streams if stream}
    with selectors.PollSelector() as waiting:
        for descriptor in received:
            waiting.register(descriptor, selectors.EVENT_READ)
        while waiting.get_map():
            if (remaining := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            for key, _ in waiting.select(min(remaining, 3600)):
                received[key.fd] += (chunk := os.read(key.fd, 1 << 16))
                if not chunk:
                    waiting.unregister(key.fd)
            if sum(map(len, received.values())) > MAX_OUTPUT:
                raise LimitExceeded(f"printed more than the limit of {MAX_OUTPUT >> 20} MiB")
    return [bytes(received[stream.fileno()]) if stream else b"" for stream in streams]


def _wait(child: "subprocess.Popen[bytes]", timeout: float) -> int:
    """`wait` with a timeout naps between looks, which idles a core; Linux can wake us instead."""
    if child.poll() is None:
        with suppress(AttributeError, OSError), open(os.pidfd_open(child.pid), "rb", 0) as ending:
            poller = select.poll()
            poller.register(ending, select.POLLIN)
            poller.poll(10)
    return child.wait(timeout)


def text_of(data: bytes) -> str:
    """Bytes that are not UTF-8 become surrogates, and so survive."""
    return data.decode(errors="surrogateescape").replace("\r\n", "\n")
