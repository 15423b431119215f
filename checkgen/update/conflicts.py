"""Merge conflicts that regenerating resolves."""

import re
from collections.abc import Collection

from checkgen.filecheck.directives import MATCH_ANYTHING, parse_check_line
from checkgen.problems import Problem
from checkgen.testfile import header
from checkgen.update.model import Job
from checkgen.update.regenerate import regenerate

_LINES = r"(?:.*\n)*?"
_HUNK = re.compile(
    rf"^<<<<<<<.*\n({_LINES})(?:\|{{7}}.*\n{_LINES})?=======\n({_LINES})>>>>>>>.*\n?", re.M
)
_OPENING = re.compile(r"^<{7}(?: |$)", re.M)
_TAG = "utc-conflict-"


def our_side(text: str) -> str:
    """The text with our side of each conflict."""
    resolved = _HUNK.sub(r"\1", text)
    if stray := _OPENING.search(resolved):
        line = text.count("\n", 0, text.rfind(stray[0])) + 1
        raise Problem("this merge conflict has no end", line, "Resolve it by hand.")
    return resolved


def require_same_source(text: str, prefixes: Collection[str]) -> None:
    """Refuse unless the two sides differ only in generated lines."""
    own = prefixes if header.HEADER in text else ()
    for hunk in _HUNK.finditer(text):
        ours, theirs = (
            [line.strip() for line in side.split("\n") if _is_source(line, own)]
            for side in hunk.groups()
        )
        if ours != theirs:
            raise _refusal(text, hunk.start())


def require_regenerated(text: str, job: Job) -> None:
    """Refuse if a disputed check is one that an update keeps, and so was written by hand."""
    own = job.prefixes

    def tagged(hunk: re.Match[str]) -> str:
        theirs = [line for line in hunk[2].split("\n") if _is_check(line, own)]
        lines = hunk[1].split("\n")[:-1]
        # clang places checks by line number, so its lines must not move.
        lines += theirs if job.kind.tool != "clang" else []
        tags = (_is_check(line, own) and not line.endswith(MATCH_ANYTHING) for line in lines)
        tag = f" {_TAG}{hunk.start()}"
        return "".join(f"{line}{tag * on}\n" for line, on in zip(lines, tags, strict=True))

    regenerated = regenerate(job._replace(text=_HUNK.sub(tagged, text))).text
    if survivor := re.search(rf"{_TAG}(\d+)", regenerated):
        raise _refusal(text, int(survivor[1]))


def _refusal(text: str, position: int) -> Problem:
    return Problem(
        "this merge conflict holds more than generated checks",
        text.count("\n", 0, position) + 1,
        "Resolve the other lines by hand; either side's checks will do. Then run again.",
    )


def _is_check(line: str, own: Collection[str]) -> bool:
    check = parse_check_line(line)
    return bool(check and check[0] in own and check[1] not in ("NOT", "DAG"))


def _is_source(line: str, own: Collection[str]) -> bool:
    bare = not line.strip().removesuffix(".").strip(";#/")
    return not (bare or _is_check(line, own) or header.TRAILER in line or header.ADOPTED in line)
