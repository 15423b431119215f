"""How the reports of `fix`, `mend` and `-i` show a change."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from checkgen.change.changes import FileChange, FunctionChange
from checkgen.review.causes import Cause
from checkgen.review.direction import gravity
from checkgen.review.flags import Flag
from checkgen.review.results import Group, Row
from checkgen.testfile.edits import Edit
from checkgen.words import counted
from utc.report.wording import flag_summary, flag_text, rewrite_text


class MendedLine(NamedTuple):
    """An edit to a hand-written check, as `utc.api` and the JSON give it."""

    edit: Edit
    old: str | None
    new: str | None
    group: str
    flags: tuple[str, ...]

    @property
    def line(self) -> int:
        return self.edit.line

    def as_diff(self) -> list[str]:
        return list(as_diff([Row(self.old, self.new)]))


def mended_lines(change: FileChange) -> tuple[MendedLine, ...]:
    return tuple(
        MendedLine(
            line.edit._replace(reason=", ".join(map(rewrite_text, line.row.rewrites))),
            line.row.old,
            line.row.new,
            line.group,
            tuple(map(flag_text, line.flags)),
        )
        for line in change.hand_written
    )


def title(change: FunctionChange) -> str:
    if change.function.startswith("("):
        return f"the {change.function.strip('()')}"
    return f"`{change.function}`" if change.function else "the checks outside functions"


def risks(change: FunctionChange) -> str:
    return "; ".join(map(flag_text, change.flags))


def risk_summary(changes: Sequence[FunctionChange]) -> str:
    """For changes that are held back for one cause."""
    flags = [change.gravest for change in changes]
    others = (flag.name for change in changes for flag in sorted(change.flags, key=gravity))
    also = ", ".join(name for name in dict.fromkeys(others) if name != flags[0].name)
    return f"{flags[0].name}: {flag_summary(flags)}" + (f"; also {also}" if also else "")


def reach(cause: Cause) -> str:
    like = "with the like, " * (len(cause.groups) > 1)
    whole = cause.whole
    return f"{like}{counted(whole.checks, 'check')} in {counted(whole.tests, 'test')} [{cause.id}]"


def brief_diff(change: FunctionChange) -> list[str]:
    """RUN lines that disagree are told apart."""
    diffs: dict[tuple[str, ...], tuple[str, ...]] = {}
    for prefixes, rows in change.brief:
        if rows:
            diffs.setdefault(tuple(as_diff(rows)), prefixes)
    lines = []
    for diff, prefixes in diffs.items():
        if prefixes and len(diffs) > 1:
            lines.append(f"@@ {', '.join(prefixes)}")
        lines += diff
    return lines


def as_diff(rows: Iterable[Row]) -> Iterator[str]:
    for row in rows:
        sides = (("!", row.new),) if row.old == row.new else (("-", row.old), ("+", row.new))
        lines = [f"{sign} {text.strip()}" for sign, text in sides if text is not None]
        yield from lines[:-1]
        yield from (f"{line}  ← {row.note}" if row.note else line for line in lines[-1:])


def group_as_json(group: Group, flags: Iterable[Flag]) -> dict[str, object]:
    return {
        "id": group.id,
        "summary": rewrite_text(group.rewrite),
        "checks": group.checks,
        "tests": group.tests,
        "flags": list(map(flag_text, flags)),
    }
