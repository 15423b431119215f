"""IR from opt."""

from functools import partial

from checkgen.update.dialects.ir.dialect import Ir
from checkgen.update.kinds import last_stage_runs
from checkgen.update.layouts.ir_source import ir_layout
from checkgen.update.model import Kind
from checkgen.update.splice import regenerate_functions

KIND = Kind(
    name="opt",
    tool="opt",
    flags=(
        "--tool",
        "--function",
        "--preserve-names",
        "--function-signature",
        "--scrub-attributes",
        "--check-attributes",
        "--check-globals",
        "--check-inst-comments",
        "--reset-variable-names",
    ),
    dialect=Ir,
    regenerate=partial(regenerate_functions, partial(ir_layout, for_opt=True)),
    manages=lambda stages, options: last_stage_runs(stages, options.tool or "opt"),
    looks_inside_if=True,
)
