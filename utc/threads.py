"""Wait for several programs at once."""

import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

from utc import process

Item = TypeVar("Item")
Result = TypeVar("Result")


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

    helpers = [
        threading.Thread(target=drain, daemon=True) for _ in range(min(jobs, len(items)) - 1)
    ]
    try:
        for helper in helpers:
            helper.start()
        drain()
        for helper in helpers:
            helper.join()
    except KeyboardInterrupt:
        pending.clear()
        for helper in helpers:
            while helper.is_alive():
                process.kill_all()
                helper.join(0.05)
        process.kill_all()
        raise
    if failures:
        raise failures[min(failures)]
    return [results[index] for index in range(len(items))]
