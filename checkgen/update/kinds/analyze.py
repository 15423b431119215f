"""Analyses from opt."""

from checkgen.testfile.runs import Stage
from checkgen.update.dialects.analysis import Analysis
from checkgen.update.layouts.ir_source import ir_layout
from checkgen.update.model import Body, Job, Kind, Source
from checkgen.update.splice import regenerate_functions


class AnalyzeKind(Kind):
    name = "analyze"
    script = "update_analyze_test_checks.py"
    tool = "opt"
    flags = ("--function",)
    dialect = Analysis

    def regenerate(self, job: Job, source: Source) -> Body:
        return regenerate_functions(ir_layout, job, source)

    def recognises(self, stage: Stage) -> bool:
        quiet = stage.values("disable-output") or (stage.value("o") == "/dev/null")
        return stage.program == "opt" and bool(quiet)
