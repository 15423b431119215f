"""Machine IR from llc, and GlobalISel's value tracking, which is laid out like it."""

from collections.abc import Sequence

from checkgen.repair.generated.formats.mir.format import Mir, ValueTracking
from checkgen.repair.generated.layouts.mir_source import mir_layout
from checkgen.repair.generated.model import Body, Job, OutputFormat, Run, Source
from checkgen.repair.generated.splice import FunctionKind
from checkgen.testfile import header
from checkgen.testfile.options import Options
from checkgen.testfile.releases import Change
from checkgen.testfile.runs import Stage


class MirKind(FunctionKind):
    name = "mir"
    script = "update_mir_test_checks.py"
    tool = "llc"
    flags: tuple[str, ...] = ("--print-fixed-stack",)
    output_format: type[OutputFormat] = Mir
    layout = staticmethod(mir_layout)

    def regenerate(self, job: Job, source: Source) -> Body:
        runs = [run._replace(prefixes=self._in_order(run, job)) for run in job.runs]
        body = super().regenerate(job._replace(runs=runs), source)
        return body._replace(used=job.prefixes)  # Its script lists no unused prefixes.

    def _in_order(self, run: Run, job: Job) -> tuple[str, ...]:
        """The most widely shared prefix is tried first, whatever a RUN line's order."""
        return tuple(sorted(run.prefixes, key=lambda p: -sum(p in e.prefixes for e in job.runs)))

    def recognises(self, stage: Stage) -> bool:
        stops = stage.values("stop-after", "stop-before", "run-pass", "passes")
        return stage.program == "llc" and bool(stops) and not stage.values("debug-only")

    def manages(self, stages: Sequence[str], options: Options) -> bool:
        return len(stages) == 1 and super().manages(stages, options)

    def old_notes(self, job: Job, lines: Sequence[str], new_header: str) -> set[int]:
        start = f"{self.marker(job.test)} {header.HEADER}"
        # Quirk: a header with other options survives below the new one.
        start = start if job.release.has(Change.MIR_OLD_HEADER_GOES) else new_header
        return header.note_lines(lines, start, with_trailer=False)


class GiselKind(MirKind):
    name = "gisel"
    script = "update_givaluetracking_test_checks.py"
    flags = ()
    output_format = ValueTracking

    def recognises(self, stage: Stage) -> bool:
        return "print<gisel-value-tracking" in stage.value("passes")

    def _in_order(self, run: Run, job: Job) -> tuple[str, ...]:
        return run.prefixes
