"""Put off the signals that stop utc, while it does what must not be left half done."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)

LONGEST_WAIT = 0.1
"""Seconds. A signal does not end a wait that starts just after it, or one in another thread."""


class _State(threading.local):
    is_deferrable = False
    waiting: list[int] | None = None
    """The signals that have come within `deferred`."""


_state = _State()


@contextmanager
def deferred() -> Iterator[None]:
    """For starting a program: an interrupt would leave it running, and it would inherit a mask."""
    with deferrable():
        waiting = _state.waiting = []
        try:
            yield
        finally:
            _state.waiting = None
            for number in waiting:
                signal.raise_signal(number)


@contextmanager
def deferrable() -> Iterator[None]:
    """Stand before the handlers. That is slow, so a loop over many programs does it once."""
    if _state.is_deferrable or threading.current_thread() is not threading.main_thread():
        yield
        return
    handlers = {n: handler for n in STOP_SIGNALS if callable(handler := signal.getsignal(n))}

    def receive(number: int, frame: FrameType | None) -> None:
        if _state.waiting is None:
            handlers[signal.Signals(number)](number, frame)
        else:
            _state.waiting.append(number)

    try:
        _state.is_deferrable = True
        for number in handlers:
            signal.signal(number, receive)
        yield
    finally:
        _state.is_deferrable = False
        for number, handler in handlers.items():
            if signal.getsignal(number) is receive:  # A handler may have chosen its successor.
                signal.signal(number, handler)


@contextmanager
def held() -> Iterator[None]:
    """For starting a thread or a worker, which calls `accept` once it is ready."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def accept() -> None:
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
