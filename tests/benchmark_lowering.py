"""Time `utc lowering` on 1,000 cells and five targets, against llc alone.

    python tests/benchmark_lowering.py [--repeat N]

llc alone compiles, in one call for each target, only the cells that compile for it. Both sides
use the same number of cores and take turns, and each figure is the best of the repeats.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from checkgen.matrix.cells import module_text
from utc.commands.specs.load import load_matrix
from utc.toolchain.tools import require_llvm

NVPTX = [
    f"-mtriple=nvptx64 -mcpu=sm_{chip} -mattr=+ptx{isa}"
    for chip, isa in ((70, 63), (75, 63), (80, 70), (90, 84), (100, 86))
]
AMDGPU = [f"-mtriple=amdgcn-amd-amdhsa -mcpu=gfx{n}" for n in ("908", "90a", "942", "1100", "1200")]
TARGETS = {"NVPTX": NVPTX, "AMDGPU": AMDGPU, "both": [*NVPTX[2:], AMDGPU[1], AMDGPU[4]]}

# Each workload replaces some of the cells; `number` runs from 0 to 999 in a scattered order.
WORKLOADS = {
    "all compile": "",
    "10% errors": "{% if number < 100 %}{% set type = {'v': 'i256'} %}{% endif %}",
    # No GPU can select this intrinsic, so llc aborts on these cells for every target.
    "3% crashes": "{% if number < 30 %}{% set extra = 'call void @llvm.x86.sse2.pause()' %}"
    "{% endif %}",
}
SPEC = """\
version = 1
source = '''
{% set number = (op.n + 10 * type.n + 40 * space.n + 200 * order.n) * 617 % 1000 %}
WORKLOAD
{% set pointer = "ptr addrspace(" ~ space.v ~ ") %p" %}
define {{ type.v }} @{{ name }}({{ pointer }}, {{ type.v }} %v) {
  {{ extra | default("") }}
  %r = atomicrmw {{ op.v }} {{ pointer }}, {{ type.v }} %v {{ order.v }}, align {{ space.align }}
  ret {{ type.v }} %r
}
'''
"""


def spec_text(extra, targets):
    axes = {
        "op": ["add", "sub", "and", "nand", "or", "xor", "max", "umin", "xchg", "uinc_wrap"],
        "type": ["i8", "i16", "i32", "i64"],
        "space": [0, 1, 3, 0, 1],
        "order": ["monotonic", "acquire", "release", "acq_rel", "seq_cst"],
    }
    lines = [SPEC.replace("WORKLOAD", extra)]
    for axis, values in axes.items():
        lines.append(f"[axes.{axis}]")
        for n, value in enumerate(values):
            lines.append(f'v{n} = {{ n = {n}, v = "{value}", align = {8 if n < 3 else 16} }}')
    lines += (f'[[targets]]\nname = "t{n}"\nllc = "{flags}"' for n, flags in enumerate(targets))
    return "\n".join(lines)


def timed(action):
    """Wall and CPU seconds."""

    def clocks():
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), used.ru_utime + used.ru_stime

    before = clocks()
    action()
    return [after - start for after, start in zip(clocks(), before, strict=True)]


def compare(spec, targets, llvm_bin, repeat):
    command = [sys.executable, "-m", "utc", "lowering", str(spec), "--llvm-bin", llvm_bin]

    def lowering():
        argv = [*command, "--no-ptxas", "--format=json"]
        return subprocess.run(argv, check=True, stdout=subprocess.PIPE).stdout

    found = json.loads(lowering())["cells"]
    good = {(c["function"], c["column"]) for c in found if c["class"] not in ("error", "crash")}
    (cells,) = load_matrix(str(spec)).groups.values()
    modules = [
        module_text(cell for cell in cells if (cell.point.name, f"t{n}") in good).encode()
        for n in range(len(targets))
    ]

    def llc(flags, module):
        argv = [os.path.join(llvm_bin, "llc"), *flags.split()]
        subprocess.run(argv, input=module, check=True, stdout=subprocess.DEVNULL)

    def llc_alone():
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(llc, targets, modules))

    rounds = [[*timed(llc_alone), *timed(lowering)] for _ in range(repeat)]
    return Counter(cell["class"] for cell in found), map(min, zip(*rounds, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--targets", choices=TARGETS, action="append")
    arguments = parser.parse_args()
    llvm_bin = os.environ.get("UTC_LLVM_BIN") or require_llvm(22, os.path.dirname(__file__))
    print(
        "| Targets | Cells | Errors, crashes | llc alone | `utc lowering` | Ratio | In CPU time |"
    )
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "grid.toml")
        for family in arguments.targets or TARGETS:
            for workload, extra in WORKLOADS.items():
                spec.write_text(spec_text(extra, TARGETS[family]))
                classes, times = compare(spec, TARGETS[family], llvm_bin, arguments.repeat)
                floor, floor_cpu, ours, our_cpu = times
                print(
                    f"| {family} | {workload} | {classes['error']}, {classes['crash']}"
                    f" | {floor:.2f} s | {ours:.2f} s | {ours / floor:.2f}"
                    f" | {our_cpu / floor_cpu:.2f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
