"""Wait for a test, or for a compiler that tests use, to change."""

import glob
import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from watchfiles import watch

from utc.system import files, process

_TICK_MS = 100
_SETTLING_SECONDS = 1.0


class Watched:
    """Compares files with what they were when they were first named."""

    def __init__(self) -> None:
        self._stamps: dict[str, object] = {}
        self._programs: set[str] = set()
        self._started = time.time_ns()

    def add_tests(self, paths: Iterable[str]) -> None:
        self._stamps |= {path: files.stamp(path) for path in paths}

    def add_programs(self, paths: Collection[str]) -> None:
        """With their build's shared libraries. One that was linked during the run has changed."""
        self._programs.update(paths)
        folders = {os.path.dirname(os.path.dirname(path)) for path in paths}
        builds = (each for each in folders if os.path.exists(f"{each}/CMakeCache.txt"))
        libraries = (path for each in builds for path in glob.glob(f"{glob.escape(each)}/lib/*.so"))
        for path in {*paths, *libraries}:
            self._stamps[path] = "changed" if self._is_newer(path) else files.stamp(path)

    def changed(self) -> set[str]:
        return {path for path, stamp in self._stamps.items() if files.stamp(path) != stamp}

    def ticks(self, folders: Sequence[str], is_test: Callable[[str], bool]) -> Iterator[None]:
        """Yields now and then, and ends once something has changed and the linker is done."""
        places = {
            os.path.dirname(f(p)) for p in self._stamps for f in (os.path.abspath, os.path.realpath)
        }
        places.update(map(os.path.abspath, folders))
        events = watch(
            *filter(os.path.isdir, places),
            watch_filter=None,
            recursive=False,
            rust_timeout=_TICK_MS,
            yield_on_timeout=True,
        )
        known = set(map(os.path.abspath, self._stamps))
        for count, found in enumerate(events):
            # What happened before the watch began has raised no event.
            touched = [path for _, path in found] if count else self._written_meanwhile(folders)
            new = (e for e in touched if e not in known and not os.path.basename(e).startswith("."))
            if ((found or not count) and self.changed()) or any(map(is_test, new)):
                break
            yield
        yield from self._until_linked()

    def _written_meanwhile(self, folders: Sequence[str]) -> list[str]:
        paths = (path for each in folders for path in files.walk(os.path.abspath(each)))
        return list(filter(self._is_newer, paths))

    def _is_newer(self, path: str) -> bool:
        return os.path.exists(path) and self._started < os.stat(path).st_mtime_ns < time.time_ns()

    def _until_linked(self) -> Iterator[None]:
        """A program is done once it has been left alone for a while, and starts."""
        while written := self.changed() & self._programs:
            seen, deadline = list(map(files.stamp, written)), time.monotonic() + _SETTLING_SECONDS
            while time.monotonic() < deadline:
                time.sleep(_TICK_MS / 1000)
                yield
            if seen == list(map(files.stamp, written)) and all(map(_starts, written)):
                return


def _starts(program: str) -> bool:
    """While a linker has it open, the system refuses to run it."""
    try:
        process.run([program, "--version"], timeout=10)
    except (OSError, process.LimitExceeded):
        return False
    return True
