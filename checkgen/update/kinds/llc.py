"""Assembly from llc."""

from functools import partial

from checkgen.update.dialects.assembly import Assembly
from checkgen.update.kinds import last_stage_runs
from checkgen.update.layouts.ir_source import ir_layout
from checkgen.update.model import Kind
from checkgen.update.splice import regenerate_functions

KIND = Kind(
    name="llc",
    tool="llc",
    flags=(
        "--function",
        "--extra_scrub",
        "--x86_scrub_sp",
        "--no_x86_scrub_sp",
        "--x86_scrub_rip",
        "--no_x86_scrub_rip",
        "--no_x86_scrub_mem_shuffle",
        "--tool",
        "--default-march",
    ),
    dialect=Assembly,
    regenerate=partial(regenerate_functions, ir_layout),
    manages=lambda stages, options: last_stage_runs(stages, "llc", options.tool),
    also_writes=("mir",),
)
