"""Time the first `utc update` of MLIR tests, and a later one, against their tools alone.

    python -m tests.benchmark_mlir FOLDER

The folder's tests have no checks yet, and mlir-opt is on PATH.
"""

import argparse
import os
import shutil
import tempfile
from operator import truediv
from pathlib import Path
from statistics import median

from tests.benchmark import CORES, UTC, compiler_commands, run_floor, run_quietly, timed


def measured(action):
    """The time on the clock, and the CPU time of all processes."""
    before = sum(os.times()[:4])
    return timed(action), sum(os.times()[:4]) - before


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth test")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(arguments.tests, Path(scratch) / "tests")
        paths = sorted(copy.rglob("*.mlir"))[:: arguments.every]
        originals = {path: path.read_bytes() for path in paths}
        commands = compiler_commands(list(map(str, paths)))

        def update():
            run_quietly([UTC, "update", *paths], check=True)

        times = {"tools alone": [], "first update": [], "later update": []}
        for _ in range(arguments.rounds):
            for path, data in originals.items():
                path.write_bytes(data)
            times["tools alone"].append(measured(lambda: run_floor(commands, scratch)))
            times["first update"].append(measured(update))
            for path in paths:  # A blank after the header makes every file change.
                path.write_bytes(path.read_bytes().replace(b"\n", b" \n", 1))
            times["later update"].append(measured(update))
    print(f"{len(paths)} files, {len(commands)} commands, {CORES} cores")
    for name, rounds in times.items():
        sides = zip(zip(*rounds, strict=True), zip(*times["tools alone"], strict=True), strict=True)
        clock, cpu = (
            f"{median(own):6.1f} s {median(map(truediv, own, floor)):5.2f}x" for own, floor in sides
        )
        print(f"  {name:14}{clock}   CPU {cpu}")


if __name__ == "__main__":
    main()
