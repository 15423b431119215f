"""IR from clang."""

from collections.abc import Sequence
from functools import partial

from checkgen.testfile.options import Options
from checkgen.update.dialects.ir.dialect import Ir
from checkgen.update.layouts.c_file import c_layout
from checkgen.update.model import Kind
from checkgen.update.splice import regenerate_functions


def _manages(stages: Sequence[str], options: Options) -> bool:
    words = stages[0].split() + options.clang_args.split()
    return words[0] in ("%clang", "%clangxx", "%clang_cc1") and "-emit-llvm" in words


KIND = Kind(
    name="clang",
    tool="clang",
    flags=(
        "--clang-args",
        "--functions",
        "--x86_extra_scrub",
        "--function-signature",
        "--check-attributes",
        "--check-globals",
    ),
    dialect=Ir,
    regenerate=partial(regenerate_functions, c_layout),
    manages=_manages,
    marker="//",
)
