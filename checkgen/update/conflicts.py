"""Merge conflicts that regenerating resolves."""

import re
from collections.abc import Collection

from checkgen.filecheck.directives import parse_check_line
from checkgen.filecheck.pattern import MATCH_ANYTHING
from checkgen.problems import Problem
from checkgen.testfile import header
from checkgen.testfile.conflicts import CONFLICT
from checkgen.update.model import Job
from checkgen.update.regenerate import regenerate

_TAG = "utc-conflict-"


def require_same_source(text: str, prefixes: Collection[str]) -> None:
    """Refuse unless the two sides differ only in generated lines."""
    own = prefixes if header.HEADER in text else ()
    for hunk in CONFLICT.finditer(text):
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
        lines += theirs if not job.test.language.is_c else []
        tags = (_is_check(line, own) and not line.endswith(MATCH_ANYTHING) for line in lines)
        tag = f" {_TAG}{hunk.start()}"
        return "".join(f"{line}{tag * on}\n" for line, on in zip(lines, tags, strict=True))

    regenerated = regenerate(
        job._replace(test=job.test.with_text(CONFLICT.sub(tagged, text)))
    ).test.text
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
