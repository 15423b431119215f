"""The checks that a person has added to a generated test, and that an update would drop."""

import re
from itertools import pairwise

from checkgen.filecheck.directives import Directive
from checkgen.repair.generated.fallbacks import Fallback
from checkgen.repair.generated.formats.assembly import Assembly
from checkgen.repair.generated.model import Job
from checkgen.repair.generated.regenerate import Regenerated

_NEVER_GENERATED = re.compile(r"-(?:NOT|DAG|COUNT-\d+)[:{]")


def added_by_hand(job: Job, new: Regenerated) -> list[Directive]:
    """Those of a form that the test's script does not write."""
    test = job.test
    if not test.header or test.text == new.test.text or Fallback.ANY_ORDER in job.fallbacks:
        return []
    chained = {
        p for run, _ in new.body.spans if run.output_format is Assembly for p in run.prefixes
    }
    chained = set() if "--filter" in test.text else chained
    if not (_NEVER_GENERATED.search(test.text) or _breaks_a_chain(test.text, chained)):
        return []
    kept = set(map(str.strip, new.test.lines))

    def is_by_hand(check: Directive, above: Directive) -> bool:
        if check.suffix:
            is_unusual = _NEVER_GENERATED.match(f"-{check.suffix}:")
            return bool(is_unusual) and not job.kind.output_format.could_write(check)
        return check.prefix in chained and above.suffix != "LABEL" and not check.is_stub

    checks = test.directives(job.prefixes)
    return [
        check
        for above, check in pairwise([*checks[:1], *checks])
        if is_by_hand(check, above) and test.lines[check.line - 1].strip() not in kept
    ]


def _breaks_a_chain(text: str, prefixes: set[str]) -> bool:
    """A block of assembly has one plain check, below its label. Counting saves parsing them all."""
    return any(text.count(f" {prefix}:") > text.count(f" {prefix}-LABEL:") for prefix in prefixes)
