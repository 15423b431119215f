"""Assembly from llc."""

from collections.abc import Sequence

from checkgen.repair.generated.formats.assembly import Assembly
from checkgen.repair.generated.formats.mir.format import Mir
from checkgen.repair.generated.kinds.mir import MirKind
from checkgen.repair.generated.model import OutputFormat
from checkgen.repair.generated.splice import FunctionKind
from checkgen.testfile.file import TestFile
from checkgen.testfile.options import Options
from checkgen.testfile.runs import CheckRun


class LlcKind(FunctionKind):
    name = "llc"
    script = "update_llc_test_checks.py"
    tool = "llc"
    flags = (
        "--function",
        "--extra_scrub",
        "--x86_scrub_sp",
        "--no_x86_scrub_sp",
        "--x86_scrub_rip",
        "--no_x86_scrub_rip",
        "--no_x86_scrub_mem_shuffle",
        "--tool",
        "--default-march",
    )
    output_format = Assembly

    def manages(self, stages: Sequence[str], options: Options) -> bool:
        return stages[-1].partition(" ")[0] in ("llc", options.tool)

    def managed_format(
        self, test: TestFile, run: CheckRun, own: Sequence[str]
    ) -> type[OutputFormat]:
        if not (run.compiler and MirKind().recognises(run.compiler)):
            return Assembly
        # As in LLVM's script, checks outside the functions stay, and a stub joins them.
        outside = (not c.source or c.directive.line < c.source.line for c in test.checks(own))
        return Assembly if any(outside) else Mir
