"""Run one program, within limits of time and output, leaving no process behind."""

import fcntl
import os
import resource
import select
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import IO, NamedTuple

from checkgen.problems import Problem
from utc.system import interrupts

DEFAULT_TIMEOUT = 300.0
MAX_OUTPUT = 256 * 2**20

# A compiler prints 4 KiB at a time, and to wake for each costs more than the reading. So its output
# gathers in a large pipe, until it ends or a nap is over. All of a user's pipes share 64 MiB.
_PIPE_SIZE = 2**18
_NAP = 0.02

# No fault of a program raises these.
_FROM_OUTSIDE = (signal.SIGKILL, *interrupts.STOP_SIGNALS)
_KILLED_IN_WRAPPER = {128 + number: number for number in (signal.SIGKILL, signal.SIGTERM)}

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
    source, data = (stdin, b"") if isinstance(stdin, int) else (subprocess.DEVNULL, stdin)
    with ExitStack() as started:
        with interrupts.deferred():
            child = subprocess.Popen(
                argv,
                bufsize=0,
                stdin=subprocess.PIPE if data else source,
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
            output, errors = _communicate(child, data, deadline)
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


class Ended(Exception):
    def __init__(self, status: int, stderr: str) -> None:
        self.status, self.stderr = status, stderr


class Server:
    """A program that answers requests on its pipes, until it is closed. Linux only."""

    def __init__(self, argv: Sequence[str], cwd: str) -> None:
        self._name = argv[0]
        pipe = subprocess.PIPE
        with interrupts.deferred():
            self._child = subprocess.Popen(
                argv, 0, None, pipe, pipe, pipe, cwd=cwd, env={}, start_new_session=True
            )
            _running.add(self._child.pid)
        with suppress(ProcessLookupError):
            resource.prlimit(self._child.pid, resource.RLIMIT_CORE, (0, 0))

    def exchange(self, request: bytes, size: int, cpu_seconds: float) -> bytes:
        """Raises `Ended`, or `LimitExceeded` by its own CPU time, which no load adds to."""
        child, answer, deadline = self._child, b"", None
        assert child.stdin and child.stdout and child.stderr
        with suppress(BrokenPipeError):
            while request:
                request = request[child.stdin.write(request) :]
        while len(answer) < size:
            if not _ready({child.stdout.fileno(): select.POLLIN}, 0.1):
                deadline = deadline or self._cpu_seconds() + cpu_seconds
                if self._cpu_seconds() > deadline:
                    raise LimitExceeded(f"took over {cpu_seconds:g} s")
            elif chunk := child.stdout.read(size - len(answer)):
                answer += chunk
            elif -child.wait() in _FROM_OUTSIDE:
                raise Killed(f"{os.path.basename(self._name)} was killed from outside")
            else:
                raise Ended(child.returncode, text_of(child.stderr.read()))
        return answer

    def _cpu_seconds(self) -> float:
        with open(f"/proc/{self._child.pid}/stat") as file:
            user, system = file.read().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def close(self) -> None:
        with self._child:
            _end(self._child)


def kill_all() -> None:
    """End every program that any thread is running."""
    for group in list(_running):
        _kill_group(group)


def _end(child: "subprocess.Popen[bytes]") -> None:
    if child.returncode is None:
        _kill_group(child.pid)
    _running.discard(child.pid)


def _kill_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _communicate(child: "subprocess.Popen[bytes]", stdin: bytes, deadline: float) -> list[bytes]:
    """Like the method, which cannot limit how much it reads."""
    streams = (child.stdout, child.stderr)
    received = {stream.fileno(): bytearray() for stream in streams if stream}
    pending = dict.fromkeys(received, select.POLLIN)
    if child.stdin:
        os.set_blocking(child.stdin.fileno(), False)
        pending[child.stdin.fileno()] = select.POLLOUT
    unsent, may_nap = memoryview(stdin), all(map(_enlarged, pending))
    while pending:
        if (remaining := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        if may_nap:
            _ready({each: event & ~select.POLLIN for each, event in pending.items()}, _NAP)
        for descriptor in _ready(pending, min(remaining, interrupts.LONGEST_WAIT)):
            if descriptor in received:
                received[descriptor] += (chunk := os.read(descriptor, _PIPE_SIZE))
                may_nap &= len(chunk) < _PIPE_SIZE // 2
                is_done = not chunk
            else:
                is_done = not (unsent := _send(child.stdin, unsent))
            if is_done:
                del pending[descriptor]
        if sum(map(len, received.values())) > MAX_OUTPUT:
            raise LimitExceeded(f"printed more than the limit of {MAX_OUTPUT >> 20} MiB")
    return [bytes(received[stream.fileno()]) if stream else b"" for stream in streams]


def _enlarged(pipe: int) -> bool:
    """Only Linux can, and only within each user's allowance."""
    with suppress(AttributeError, OSError):
        return bool(fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_SIZE))
    return False


def _ready(events: Mapping[int, int], seconds: float) -> list[int]:
    """The descriptors that have their event, or whose other end is closed, once there are any."""
    poller = select.poll()
    for descriptor, event in events.items():
        poller.register(descriptor, event)
    return [descriptor for descriptor, _ in poller.poll(1000 * seconds)]


def _send(pipe: IO[bytes] | None, data: memoryview) -> memoryview:
    """Write what fits, and return the rest. The pipe is closed once there is none."""
    assert pipe
    try:
        data = data[pipe.write(data) or 0 :]
    except BrokenPipeError:  # A program need not read all its input.
        data = data[:0]
    if not data:
        pipe.close()
    return data


def _wait(child: "subprocess.Popen[bytes]", timeout: float) -> int:
    """`wait` with a timeout naps between looks, which idles a core; Linux can wake us instead."""
    if child.poll() is None:
        with suppress(AttributeError, OSError), open(os.pidfd_open(child.pid), "rb", 0) as ending:
            _ready({ending.fileno(): select.POLLIN}, 0.01)
    return child.wait(timeout)


def text_of(data: bytes) -> str:
    """Bytes that are not UTF-8 become surrogates, and so survive."""
    return data.decode(errors="surrogateescape").replace("\r\n", "\n")
