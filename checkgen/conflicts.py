"""Merge conflicts that regenerating resolves."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from checkgen import header
from checkgen.directives import parse_check_line
from checkgen.document import regenerate
from checkgen.model import Job
from checkgen.problems import Problem

_LINES = r"(?:.*\n)*?"
_HUNK = re.compile(
    rf"^<<<<<<<.*\n({_LINES})(?:\|{{7}}.*\n{_LINES})?=======\n({_LINES})>>>>>>>.*\n?", re.M
)
_OPENING = re.compile(r"^<{7}(?: |$)", re.M)
_TAG = "utc-conflict-"


class Conflict(NamedTuple):
    """A file with conflict markers."""

    text: str

    def ours(self) -> str:
        """The text with our side of each hunk."""
        resolved = _HUNK.sub(r"\1", self.text)
        if stray := _OPENING.search(resolved):
            line = self.text.count("\n", 0, self.text.rfind(stray[0])) + 1
            raise Problem("this merge conflict has no end", line, "Resolve it by hand.")
        return resolved

    def require_same_source(self, prefixes: Iterable[str]) -> None:
        """Refuse unless the two sides differ only in checks under `prefixes`."""
        own = set(prefixes) if header.HEADER in self.text else set()
        for hunk in _HUNK.finditer(self.text):
            ours, theirs = (
                [x.strip() for x in side.split("\n") if _is_source(x, own)]
                for side in hunk.groups()
            )
            if ours != theirs:
                raise self._refusal(hunk.start())

    def require_regenerated(self, job: Job) -> None:
        """Refuse if a disputed check is one that an update keeps, and so was written by hand."""

        def tagged(hunk: re.Match[str]) -> str:
            checks = [line for line in hunk[2].split("\n") if _is_check(line, job.prefixes)]
            lines = hunk[1].split("\n")[:-1] + checks
            tag = f" {_TAG}{hunk.start()}"
            return "".join(f"{line}{tag * _is_check(line, job.prefixes)}\n" for line in lines)

        # clang places checks by line number, so it cannot be shown other text than it compiled.
        if job.kind.tool != "clang":
            text = regenerate(job._replace(text=_HUNK.sub(tagged, self.text))).text
            if survivor := re.search(rf"(?<!\{{\{{\.\*\}}\}}) {_TAG}(\d+)", text):
                raise self._refusal(int(survivor[1]))

    def _refusal(self, position: int) -> Problem:
        return Problem(
            "this merge conflict holds more than generated checks",
            self.text.count("\n", 0, position) + 1,
            "Resolve the other lines by hand; either side's checks will do. Then run again.",
        )


def find_conflict(text: str) -> Conflict | None:
    return Conflict(text) if "<<<<<<<" in text and _OPENING.search(text) else None


def _is_check(line: str, own: Iterable[str]) -> bool:
    check = parse_check_line(line)
    return bool(check and check[0] in own and check[1] not in ("NOT", "DAG"))


def _is_source(line: str, own: set[str]) -> bool:
    bare = not line.strip().removesuffix(".").strip(";#/")
    return not (bare or _is_check(line, own) or header.TRAILER in line or header.ADOPTED in line)
