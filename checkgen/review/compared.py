"""Reviews an expected output as if each of its lines were a check."""

from collections.abc import Sequence

from checkgen.review.snapshot import Snapshot
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun


def as_checks(lines: Sequence[str], command: CheckRun) -> Snapshot:
    checks = []
    for index, line in enumerate(lines):
        literal = "{LITERAL}" * ("{{" in line or "[[" in line)
        suffix = "-EMPTY" if not line.strip() else "-NEXT"
        checks.append(f"; CHECK{suffix * bool(index)}{literal}: {line.strip()}")
    return Snapshot(TestFile("\n".join(checks), ""), [command._replace(prefixes=("CHECK",))])
