"""Analyses from opt."""

from checkgen.repair.generated.formats.analysis import Analysis
from checkgen.repair.generated.splice import FunctionKind
from checkgen.testfile.runs import Stage


class AnalyzeKind(FunctionKind):
    name = "analyze"
    script = "update_analyze_test_checks.py"
    tool = "opt"
    flags = ("--function",)
    output_format = Analysis

    def recognises(self, stage: Stage) -> bool:
        quiet = stage.values("disable-output") or (stage.value("o") == "/dev/null")
        return stage.program == "opt" and bool(quiet)
