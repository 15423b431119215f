"""Wait for several programs at once."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

from utc.system import process

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def meanwhile(task: Callable[[], object], when: bool) -> Iterator[None]:
    """Run a task in the background during the block. It only warms a cache, so it may fail."""

    def attempt() -> None:
        with suppress(Exception):
            task()

    with _threads([attempt] * when):
        yield


def parallel_map(work: Callable[[Item], Result], items: Sequence[Item], jobs: int) -> list[Result]:
    """`map` on up to `jobs` threads. The failure of the earliest item is raised."""
    results: dict[int, Result] = {}
    failures: dict[int, Exception] = {}
    pending = list(enumerate(items))[::-1]

    def drain() -> None:
        while not failures:
            try:
                index, item = pending.pop()
            except IndexError:
                return
            try:
                results[index] = work(item)
            except Exception as error:
                failures[index] = error

    if min(jobs, len(items)) < 2:
        return [work(item) for item in items]
    with _threads([drain] * min(jobs, len(items)), pending.clear):
        pass
    if failures:
        raise failures[min(failures)]
    return [results[index] for index in range(len(items))]


@contextmanager
def _threads(
    tasks: Sequence[Callable[[], object]], cancel: Callable[[], object] = lambda: None
) -> Iterator[None]:
    """Wait for the tasks after the block. If that is cut short, end their programs first."""
    ends = [threading.Event() for _ in tasks]
    begun: list[threading.Event] = []
    cancelled = False

    def run(task: Callable[[], object], end: threading.Event) -> None:
        begun.append(end)
        try:
            if not cancelled:
                task()
        finally:
            end.set()

    try:
        for task, end in zip(tasks, ends, strict=True):
            threading.Thread(target=run, args=(task, end), daemon=True).start()
        yield
        # In short waits: a signal that another thread receives does not wake this one.
        while not all(end.wait(0.1) for end in ends):
            pass
    except BaseException:
        cancelled = True
        cancel()
        while not all(end.wait(0.01) for end in begun):
            process.kill_all()
        raise
