"""Any other tool, with checks in the comments that the test's RUN lines use."""

import re

from checkgen.repair.generated.fallbacks import Fallback
from checkgen.repair.generated.formats.ir.format import Ir
from checkgen.repair.generated.formats.mlir.format import Mlir
from checkgen.repair.generated.formats.plain import Diagnostics, PlainText
from checkgen.repair.generated.merge import Outputs
from checkgen.repair.generated.model import Appendix, Body, Job, Placed, Run, Source
from checkgen.repair.generated.splice import FunctionKind
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import Stage

_IR = re.compile(r"^define .*@.*\{$", re.M)
_MLIR = re.compile(r"""^\s*"?(?:(?:builtin\.)?module|func\.func)\b.*\{$""", re.M)


def _layout(job: Job, source: Source, table: Outputs) -> list[Placed]:
    """utc cannot tell the functions of the input, so theirs go at the end."""
    marker = job.kind.marker(job.test)
    own = re.compile(rf"\s*{re.escape(marker)}\s*(?:{'|'.join(map(re.escape, job.prefixes))})\b")
    old = {n for n in source.test.generated_lines(job.prefixes) if own.match(source.lines[n - 1])}
    for number, line in enumerate(source.lines, 1):
        # A bare comment closes a function's checks.
        if line == marker and number - 1 in old:
            old.add(number)
    kept = [line for number, line in enumerate(source.lines, 1) if number not in old]
    while kept and not kept[-1]:
        kept.pop()
    if all(run.output_format.whole_file for run in table.runs):
        return [*kept]
    return [*kept, "", Appendix(job.options, marker, frozenset())]


class TextKind(FunctionKind):
    name = "text"
    script = "utc:text"
    tool = ""
    flags = ()
    output_format = PlainText
    layout = staticmethod(_layout)
    manages_every_run = True

    def regenerate(self, job: Job, source: Source) -> Body:
        return super().regenerate(job._replace(runs=list(map(_with_format, job.runs))), source)

    def recognises(self, stage: Stage) -> bool:
        return False

    def marker(self, test: TestFile) -> str:
        return test.comment_marker or "#"

    def fallbacks(self, in_use: Fallback, allow_losses: bool) -> list[Fallback]:
        return []


def _with_format(run: Run) -> Run:
    """A front end that prints IR or MLIR gets variables for its values' names."""
    if run.command.expects_failure:
        return run._replace(output_format=Diagnostics)
    if _IR.search(run.output):
        return run._replace(output_format=Ir)
    return run._replace(output_format=Mlir) if _MLIR.search(run.output) else run
