"""MLIR, and its translations. No script of LLVM's updates these, so the format is utc's own."""

import re
from collections.abc import Sequence

from checkgen.filecheck.spelling import spelled
from checkgen.repair.generated.fallbacks import Fallback
from checkgen.repair.generated.formats.mlir.format import Mlir
from checkgen.repair.generated.formats.mlir.kept_names import with_old_names
from checkgen.repair.generated.layouts.mlir_source import mlir_layout, set_apart
from checkgen.repair.generated.model import Body, Job, Source
from checkgen.repair.generated.splice import FunctionKind
from checkgen.testfile.attribution import label_name
from checkgen.testfile.file import TestFile
from checkgen.testfile.languages.mlir import MLIR
from checkgen.testfile.options import Options
from checkgen.testfile.runs import CheckRun, Stage


class MlirKind(FunctionKind):
    name = "mlir"
    script = "utc"
    tool = "mlir-opt"
    flags = ("--reset-variable-names",)
    output_format = Mlir
    layout = staticmethod(mlir_layout)

    def regenerate(self, job: Job, source: Source) -> Body:
        body = super().regenerate(job, source)
        # Old and new checks can be compared only once their patterns are spelled alike.
        lines = list(map(spelled, body.lines))
        if not job.options.reset_variable_names:
            lines = with_old_names(source.lines, lines, job.prefixes)
        # The guard knows a symbol that is no function of the test by its label.
        labels = {
            label_name(line.partition("-LABEL:")[2].strip()) for line in lines if "-LABEL:" in line
        }
        return body._replace(lines=set_apart(lines, job.prefixes), emitted=body.emitted | labels)

    def claims(self, test: TestFile, runs: Sequence[CheckRun]) -> bool:
        return test.language is MLIR and bool(runs)

    def recognises(self, stage: Stage) -> bool:
        return stage.program in ("mlir-opt", "mlir-translate")

    def manages(self, stages: Sequence[str], options: Options) -> bool:
        return bool(re.match(r"\S*\b(?:opt|translate)(?:-\d+)?(?!\S)", stages[-1]))

    def fallbacks(self, in_use: Fallback, allow_losses: bool) -> list[Fallback]:
        return []
