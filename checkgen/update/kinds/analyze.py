"""Analyses from opt."""

from checkgen.testfile.runs import Stage
from checkgen.update.dialects.analysis import Analysis
from checkgen.update.splice import FunctionKind


class AnalyzeKind(FunctionKind):
    name = "analyze"
    script = "update_analyze_test_checks.py"
    tool = "opt"
    flags = ("--function",)
    dialect = Analysis

    def recognises(self, stage: Stage) -> bool:
        quiet = stage.values("disable-output") or (stage.value("o") == "/dev/null")
        return stage.program == "opt" and bool(quiet)
