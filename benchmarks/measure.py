"""Time utc and a baseline in turns, and put the result in a row of the table."""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from utc.system.workers import core_count

ROOT = Path(__file__).resolve().parent.parent
UTC = Path(sys.executable).with_name("utc")
LIT = UTC.with_name("lit")
HEADING = (
    "| Work | Baseline | Baseline's CPU time | utc's CPU time | Ratio | Ratio on the clock |\n"
    "|---|---|---|---|---|---|"
)

Words = Sequence[str | Path]
Files = Mapping[str, str]
"""The text of each file, by its name."""


class Case(NamedTuple):
    work: str
    arguments: Words
    """utc's."""
    baseline: str
    run_baseline: Callable[[], object]
    reset: Callable[[], object] = lambda: None
    """Undoes what either side wrote."""
    may_fail: bool = False
    """Whether the inputs are someone else's, of which utc need not settle all."""


class Times(NamedTuple):
    cpu: float
    """Of all the processes that were started."""
    clock: float


def run(argv: Words, may_fail: bool = False) -> bytes:
    """A program's output. One that has broken down must not be taken for a quick one."""
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True)
    if (done.returncode and not may_fail) or b"Traceback" in done.stderr:
        sys.exit(f"{argv[0]} ended with {done.returncode}:\n{os.fsdecode(done.stderr)}")
    return done.stdout


def run_on_all_cores(commands: Sequence[tuple[Words, str | Path]]) -> None:
    """Each command comes with the file for its standard input. What it prints is discarded."""

    def run_one(argv: Words, input_path: str | Path) -> None:
        with open(input_path, "rb") as stdin:
            subprocess.run(argv, stdin=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    with ThreadPoolExecutor(core_count()) as pool:
        list(pool.map(lambda command: run_one(*command), commands))


def new_folder() -> Path:
    """It lies in the working folder, which goes at the end."""
    return Path(tempfile.mkdtemp(dir=os.getcwd()))


def write(folder: Path, files: Files) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, errors="surrogateescape", newline="")


def copy_of(source: Path) -> Path:
    """A folder with a writable copy of a file, or of a folder's files."""
    folder = new_folder()
    if source.is_dir():
        shutil.copytree(source, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
    else:
        shutil.copyfile(source, folder / source.name)
    return folder


def texts(folder: Path, paths: Sequence[str]) -> Files:
    return {os.path.relpath(path, folder): os.fsdecode(Path(path).read_bytes()) for path in paths}


def tenfold(
    work: str, size: int, inputs: Callable[[int], Files], arguments: Callable[[Path], Words]
) -> Case:
    """A command on ten times `size`, against itself on `size`. `work` has `{}` for the size."""
    small, large = new_folder(), new_folder()
    files = {small: inputs(size), large: inputs(10 * size)}

    def reset() -> None:
        for folder, contents in files.items():
            write(folder, contents)

    reset()
    baseline = partial(run, [UTC, *arguments(small)])
    return Case(work.format(f"{10 * size:,}"), arguments(large), "a tenth of that", baseline, reset)


def against(case: Case, other_utc: Path) -> Case:
    baseline = partial(run, [other_utc, *case.arguments], case.may_fail)
    return case._replace(baseline="the other utc", run_baseline=baseline)


def row(case: Case, rounds: int) -> str:
    """Each figure is a median over the rounds, and each ratio is taken within a round."""
    run_utc = partial(run, [UTC, *case.arguments], case.may_fail)
    pairs = [(_timed(case, case.run_baseline), _timed(case, run_utc)) for _ in range(rounds)]
    cells = (
        case.work,
        case.baseline,
        f"{median(baseline.cpu for baseline, _ in pairs):.1f} s",
        f"{median(ours.cpu for _, ours in pairs):.1f} s",
        f"{median(ours.cpu / baseline.cpu for baseline, ours in pairs):.2f}",
        f"{median(ours.clock / baseline.clock for baseline, ours in pairs):.2f}",
    )
    return f"| {' | '.join(cells)} |"


def _timed(case: Case, action: Callable[[], object]) -> Times:
    case.reset()
    start = _now()
    action()
    end = _now()
    return Times(end.cpu - start.cpu, end.clock - start.clock)


def _now() -> Times:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Times(used.ru_utime + used.ru_stime, time.perf_counter())
