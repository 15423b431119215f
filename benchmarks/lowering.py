"""`utc lowering` on 1,000 cells and five targets, against llc on the cells that compile."""

import json
from collections.abc import Iterator, Sequence
from functools import partial

from benchmarks.measure import UTC, Case, Words, new_folder, run, run_on_all_cores
from checkgen.matrix.cells import module_text
from utc.commands.specs.load import load_matrix

NVPTX = [
    f"-mtriple=nvptx64 -mcpu=sm_{cpu} -mattr=+ptx{isa}"
    for cpu, isa in ((70, 63), (75, 63), (80, 70), (90, 84), (100, 86))
]
AMDGPU = [f"-mtriple=amdgcn-amd-amdhsa -mcpu=gfx{n}" for n in ("908", "90a", "942", "1100", "1200")]
TARGETS = {"NVPTX": NVPTX, "AMDGPU": AMDGPU, "NVPTX and AMDGPU": [*NVPTX[2:], AMDGPU[1], AMDGPU[4]]}

# Each workload replaces some of the cells; `number` runs from 0 to 999 in a scattered order.
WORKLOADS = {
    "all compile": "",
    "10% are errors": "{% if number < 100 %}{% set type = {'v': 'i256'} %}{% endif %}",
    # No GPU can select this intrinsic, so llc aborts on these cells for every target.
    "3% crash": "{% if number < 30 %}{% set extra = 'call void @llvm.x86.sse2.pause()' %}"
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


def _spec(extra: str, targets: Sequence[str]) -> str:
    axes: dict[str, Sequence[object]] = {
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


def cases() -> Iterator[Case]:
    for family, targets in TARGETS.items():
        for workload, extra in WORKLOADS.items():
            yield _case(
                f"`lowering --no-validate`, 1,000 cells, 5 {family} targets; {workload}",
                extra,
                targets,
            )


def _case(work: str, extra: str, targets: Sequence[str]) -> Case:
    spec = new_folder() / "grid.toml"
    spec.write_text(_spec(extra, targets))
    arguments: Words = ["lowering", spec, "--no-ptxas", "--no-validate", "--format=json"]
    compiling = {
        (cell["function"], cell["column"])
        for cell in json.loads(run([UTC, *arguments]))["cells"]
        if cell["class"] not in ("error", "crash")
    }
    [cells] = load_matrix(str(spec)).groups.values()
    commands = []
    for n, flags in enumerate(targets):
        module = spec.with_name(f"t{n}.ll")
        kept = (cell for cell in cells if (cell.point.name, f"t{n}") in compiling)
        module.write_text(module_text(kept))
        commands.append((["llc", *flags.split()], module))
    return Case(work, arguments, "llc, once for each target", partial(run_on_all_cores, commands))
