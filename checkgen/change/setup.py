"""Changes that cannot be taken function by function: to RUN lines, inputs and expected outputs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from checkgen.align import differences
from checkgen.change.changes import FileChange, FunctionChange
from checkgen.review.flags import Flag
from checkgen.review.results import RUN_LINES, Occurrence, Row
from checkgen.review.rewrites import Rewrite
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile


def of_setup(path: str, old: TestFile, edits: Sequence[Edit]) -> FunctionChange:
    """What the user asked to replace needs no flag. An option that is dropped does."""
    found = [(edit, own) for edit in edits for own in _occurrences(path, old, edit)]
    flags = (
        Flag("run-lines-changed", "replaced", old=own.rewrite.old, new=own.rewrite.new)
        for edit, own in found
        if edit.function == RUN_LINES
    )
    return FunctionChange(
        path,
        edits[0].function,
        tuple(edits),
        tuple(dict.fromkeys(flags)),
        tuple(own for _, own in found),
        frozenset(own.rewrite.id for _, own in found),
        brief=(((), tuple(dict.fromkeys(row for _, own in found for row in own.rows))),),
    )


def _occurrences(path: str, test: TestFile, edit: Edit) -> Iterator[Occurrence]:
    old, new = " ".join(test.lines[edit.line - 1 :][: edit.replaced]), " ".join(edit.lines)
    was, now = old.split(), new.split()
    for gone, come in differences(was, now):
        words = (side[span.start : span.stop] for side, span in ((was, gone), (now, come)))
        # LLVM's tools take one dash or two.
        before, after = ((" ".join(own).replace("--", "-", 1),) * bool(own) for own in words)
        rewrite = Rewrite("setup", before, after)
        row = Row(old, new or None, (rewrite,))
        yield Occurrence(rewrite, path, edit.function, edit.line, (row,))


def inseparable(
    file: FileChange, name: str, edits: Iterable[Edit], lead: FunctionChange | None = None
) -> FileChange:
    """All as one change, with these `edits`. To accept a `lead` is to accept what it entails."""
    changes = [*filter(None, [lead]), *file.functions]
    covered = [lead] if lead else changes
    is_covered = all(change.covering_ids for change in covered)
    whole = replace(
        changes[0] if changes else FunctionChange(file.path, name, ()),
        function=name,
        edits=tuple(sorted(edits, key=lambda edit: (edit.line, edit.replaced > 0))),
        flags=tuple(dict.fromkeys(flag for change in changes for flag in change.flags)),
        occurrences=tuple(own for change in changes for own in change.occurrences),
        covering_ids=frozenset(id_ for own in covered if is_covered for id_ in own.covering_ids),
        hand_written=tuple(line for change in changes for line in change.hand_written),
        is_equivalent=all(change.is_equivalent for change in changes),
        brief=tuple(part for change in changes for part in change.brief),
    )
    return file._replace(functions=(whole,), along=())
