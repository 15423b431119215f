"""GlobalISel's value tracking."""

from checkgen.testfile.runs import Stage
from checkgen.update.dialects.mir.dialect import ValueTracking
from checkgen.update.kinds.mir import MirKind
from checkgen.update.model import Job, Run


class GiselKind(MirKind):
    name = "gisel"
    script = "update_givaluetracking_test_checks.py"
    flags = ()
    dialect = ValueTracking

    def recognises(self, stage: Stage) -> bool:
        return "print<gisel-value-tracking" in stage.value("passes")

    def _in_order(self, run: Run, job: Job) -> tuple[str, ...]:
        return run.prefixes
