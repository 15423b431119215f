"""Time `utc update` against the compiler commands alone. Run it with `make bench`.

The contenders take turns, and each figure is the median of their ratios within a round.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from operator import truediv
from pathlib import Path
from statistics import median

from checkgen.problems import Problem
from checkgen.testfile.header import header_script
from checkgen.testfile.runs import check_runs
from utc.commands import selection
from utc.runner.project import Projects, Setup
from utc.system import files
from utc.system.workers import Pool, core_count
from utc.toolchain.tools import require_llvm

ROOT = Path(__file__).resolve().parent.parent
UTC = str(Path(sys.executable).with_name("utc"))
CORES = core_count()
SCALINGS = (
    ("files", 20, ""),
    ("functions", 500, ""),
    ("runs", 20, ""),
    ("functions", 500, "--diff"),
    ("runs", 30, "--merge-prefixes"),
)


def timed(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def run_quietly(argv, **options):
    return subprocess.run(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)


def floor_command(shell, stages):
    """The arguments and the input file of a pipeline; a shell only if it has several stages."""
    if len(stages) != 1:
        return ("sh", "-c", shell.describe(stages)), os.devnull
    argv = (shell.program(stages[0]), *map(shell.real, stages[0].args[1:]))
    return argv, shell.real(stages[0].redirected(0) or os.devnull)


def compiler_commands(paths):
    """What feeds FileCheck in each test, once each, the largest test first."""
    projects, commands = Projects(Setup()), {}
    for path in sorted(paths, key=os.path.getsize, reverse=True):
        project = projects.for_test(path)
        script = project.read_script(files.read(path))
        with closing(project.shell(path, Pool())) as shell:
            for run in check_runs(script.steps):
                # utc does not run a line with an unknown program, such as %ptxas-verify, either.
                with suppress(Problem):
                    commands[floor_command(shell, run.producers)] = None
    return list(commands)


def run_floor(commands, folder):
    def run(command):
        with open(command[1], "rb") as stdin:
            run_quietly(command[0], stdin=stdin, cwd=folder)

    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(run, commands))


def run_llvm_scripts(scripts, paths, parallel):
    if parallel:
        driver = [sys.executable, scripts / "update_any_test_checks.py", f"-j{CORES}"]
        run_quietly([*driver, *paths])
        return
    by_script = {}
    for path in paths:
        with open(path, errors="replace") as file:
            by_script.setdefault(header_script(file.readline()), []).append(path)
    for script, group in by_script.items():
        run_quietly([sys.executable, scripts / script, *group])


def peak_memory(argv):
    """The largest resident size of any of utc's own processes, in MB; 0 without /proc."""
    peak = 0
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as main:
        while main.poll() is None:
            with suppress(OSError, IndexError):
                children = Path(f"/proc/{main.pid}/task/{main.pid}/children").read_text().split()
                statuses = [Path(f"/proc/{p}/status").read_text() for p in (main.pid, *children)]
                for status in statuses:
                    if status.split()[1] == statuses[0].split()[1]:
                        peak = max(peak, int(status.split("VmHWM:")[1].split()[0]))
            time.sleep(0.005)
    return peak / 1000


def timed_rounds(contenders, rounds, reset):
    times = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, action in contenders.items():
            reset()
            times[name].append(timed(action))
    return times


def benchmark(source, scratch, rounds, scripts):
    copy = scratch / "tests"
    shutil.rmtree(copy, ignore_errors=True)
    if source.is_dir():
        shutil.copytree(source, copy)
    else:
        copy.mkdir()
        shutil.copy(source, copy)
    paths = selection.expand([str(copy)])
    originals = {path: Path(path).read_bytes() for path in paths}

    def reset():
        """A blank after the header makes every file change."""
        for path, data in originals.items():
            os.chmod(path, 0o644)
            Path(path).write_bytes(data.replace(b"\n", b" \n", 1))

    commands = compiler_commands(paths)
    update = [UTC, "update", "--allow-lost-checks", copy]
    contenders = {
        "compilers alone": lambda: run_floor(commands, scratch),
        "utc update --no-verify": lambda: run_quietly([*update, "--no-verify"], check=True),
        "utc update": lambda: run_quietly(update, check=True),
    }
    if scripts:
        contenders["LLVM's scripts"] = lambda: run_llvm_scripts(scripts, paths, False)
        contenders["LLVM's driver"] = lambda: run_llvm_scripts(scripts, paths, True)
    times = timed_rounds(contenders, rounds, reset)
    floor = times["compilers alone"]
    print(f"{source}: {len(paths)} files, {len(commands)} commands, {CORES} cores")
    for name in contenders:
        ratio = median(map(truediv, times[name], floor))
        print(f"  {name:24}{median(times[name]):8.3f} s {ratio:6.2f}x")
    reset()
    print(f"  peak memory of a utc process: {peak_memory(update):.0f} MB")


def write_tests(folder, files=1, functions=1, runs=1, varied=lambda run: ""):
    """IR functions with a metadata node each; each RUN line has its own command and prefix."""
    lines = [
        f"; RUN: opt < %s -S -passes=instsimplify -rng-seed={n}{varied(n)} | "
        f"FileCheck %s --check-prefix=P{n}"
        for n in range(runs)
    ]
    for n in range(functions):
        lines.append(f"define i32 @f{n}(ptr %p) {{\n  %v = load i32, ptr %p, !range !{n}")
        lines.append("  ret i32 %v\n}")
    lines += (f"!{n} = !{{i32 0, i32 {n + 2}}}" for n in range(functions))
    folder.mkdir(exist_ok=True)
    for n in range(files):
        (folder / f"t{n}.ll").write_text("\n".join(lines) + "\n")


def in_pairs(run):
    """Makes each RUN line agree with one other, so that half as many prefixes are to be found."""
    return f" | sed s/align.4/align{run // 2}/"


def rewrite_every_check(folder):
    """Generate the checks, then change the code of every function."""
    run_quietly([UTC, "update", "--no-verify", *folder.iterdir()], check=True)
    for path in folder.iterdir():
        path.write_text(path.read_text().replace("load i32, ptr %p", "load volatile i32, ptr %p"))


def scaling(scratch, rounds):
    print("ten times the input, with --no-verify:")
    for axis, count, option in SCALINGS:
        sizes = {scratch / f"{axis}{size}": size for size in (count, 10 * count)}

        def reset(axis=axis, sizes=sizes, option=option):
            for folder, size in sizes.items():
                varied = in_pairs if option == "--merge-prefixes" else lambda run: ""
                write_tests(folder, varied=varied, **{"functions": 10, axis: size})
                if option == "--diff":
                    rewrite_every_check(folder)

        def update(folder, option=option):
            argv = [UTC, "update", "--no-verify", *option.split()]
            return lambda: run_quietly([*argv, *folder.iterdir()], check=True)

        small, large = timed_rounds({each: update(each) for each in sizes}, rounds, reset).values()
        times = f"{median(small):7.2f} s{median(large):7.2f} s"
        times += f" {median(map(truediv, large, small)):5.1f}x"
        print(f"  {count:4} to {10 * count:4} {axis:10}{option:17}{times}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", type=Path, help="folders or files (suites/)")
    parser.add_argument("--llvm-bin", help="the LLVM to use (LLVM 22)")
    parser.add_argument("--scripts", type=Path, help="llvm/utils, to time LLVM's scripts too")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--scaling", action="store_true", help="time ten times the input instead")
    arguments = parser.parse_args()
    llvm = os.path.abspath(arguments.llvm_bin or require_llvm(22, str(ROOT)))
    os.environ.update(UTC_LLVM_BIN=llvm, PATH=llvm + os.pathsep + os.environ["PATH"])
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.scaling:
            scaling(Path(scratch), arguments.rounds)
            return
        for source in arguments.tests or [ROOT / "suites"]:
            benchmark(source, Path(scratch), arguments.rounds, arguments.scripts)


if __name__ == "__main__":
    main()
