"""Keep out of the checks where the test is stored, and on which of its lines an operation stands.

MLIR gives every operation a location, which translation and some passes turn into names and data.
"""

import re

from checkgen.filecheck.spelling import ANY, NUMBER, without_addresses
from checkgen.repair.generated.model import Run

# OpenMP knows a kernel by its file's device and inode, and by its line.
_OFFLOADING = (
    (re.compile(r"(__omp_offloading_)[0-9a-f]+_[0-9a-f]+(_[\w.$]*?_l)\d+"), rf"\1{ANY}\2{NUMBER}"),
    (
        re.compile(r'( = !\{i32 0), i32 -?\d+, i32 -?\d+(, !"[^"]*", i32 )\d+(?=, i32 )'),
        rf"\1, i32 {ANY}, i32 {ANY}\2{NUMBER}",
    ),
    (re.compile(r"_[0-9a-f]{4,}(?=_decl_tgt_ref_ptr)"), f"_{ANY}"),
)
_UNSTABLE_STRING = re.compile(
    rf'^(@\S+) = (.*\[)[\d{NUMBER}]+( x i8\] c".*[{ANY}{NUMBER}].*)', re.M
)
_SIZE_OF_STRING = re.compile(r"(ident_t \{ i32 0, i32 \d+, i32 \d+, i32 )\d+(, ptr [^@]*(@\d+))")
_GLOBAL_WITH_PATH = re.compile(rf'llvm\.mlir\.global .*\("[^"]*{ANY}')


def without_places(run: Run) -> str:
    """A run's output, in which the test's folder is marked already. It keeps its lines."""
    output = run.output
    for pattern, mark in _OFFLOADING if "omp_offload" in output else ():
        output = pattern.sub(mark, output)
    for file in (run.paths.test.rpartition("/")[2], "<stdin>", '"-'):
        if file and file in output:
            part = rf"(?::[\d{NUMBER}]+ offset )?"
            before_line = rf'({re.escape(file)}{part}(?:(?:"|\\22)?:|;[^;"]*;))\d+'
            output = re.sub(before_line, rf"\1{NUMBER}", output)
    if ANY in output or NUMBER in output:
        output = _without_lengths(output)
    return without_addresses(output) if "0x" in output else output


def _without_lengths(output: str) -> str:
    strings = {found[1] for found in _UNSTABLE_STRING.finditer(output)}
    output = _UNSTABLE_STRING.sub(rf"\1 = \2{NUMBER}\3", output)
    output = _SIZE_OF_STRING.sub(
        lambda m: m[1] + NUMBER + m[2] if m[3] in strings else m[0], output
    )
    if _GLOBAL_WITH_PATH.search(output):
        output = re.sub(r"(?<=array<)\d+(?= x i8>)", NUMBER, output)
    return output
