"""Functions that LLVM's scripts pass over because IR quotes their names.

utc checks them, with one exception that keeps clang's existing tests as they are: a function that
has no checks yet stays so if neither it nor its RUN line is thereby left wholly unchecked. It
gets a warning, and `--fix-prefixes` gives it checks for good.
"""

from collections.abc import Iterable

from checkgen.testfile.attribution import label_name
from checkgen.update.merge import Outputs
from checkgen.update.model import Job


def overlooked_functions(job: Job, table: Outputs) -> set[str]:
    """The quoted functions without checks whose every RUN line has other functions to check."""
    quoted = [
        {f.name for f in each.values() if f.label.startswith('@"')} for each in table.versions
    ]
    if job.closes_holes or not any(quoted):
        return set()
    alone = (
        names for names, each in zip(quoted, table.versions, strict=True) if len(names) == len(each)
    )
    found = job.test.directives(job.prefixes)
    checked = {label_name(each.pattern) for each in found if each.suffix == "LABEL"}
    written = {function.name for function in table.ir_functions}
    return _union(quoted) - _union(alone) - checked - written


def _union(sets: Iterable[set[str]]) -> set[str]:
    return set[str]().union(*sets)
