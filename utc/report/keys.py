"""Wait for a single key press."""

import os
import select
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager

from utc.report.terminal import say


def has_keys() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty()


def next_key(ticks: Iterator[None], invitation: str) -> str:
    """Empty once the ticks end."""
    with _single_keys():
        say(invitation)
        for _ in ticks:
            if has_keys() and select.select([sys.stdin], [], [], 0)[0]:
                key = os.read(sys.stdin.fileno(), 1)
                return "q" if key in (b"", b"\x04") else key.decode("latin-1").lower()
    return ""


@contextmanager
def _single_keys() -> Iterator[None]:
    """Keys that were pressed before are dropped: they were no reply to what is shown now."""
    if not has_keys():
        yield
        return
    before = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)
