"""The pure-Python `filecheck`, and where its verdict cannot stand for FileCheck's."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from checkgen.filecheck.directives import parse_check_line
from checkgen.filecheck.pattern import Pattern
from checkgen.problems import Problem
from utc.system.process import Finished, text_of

WHERE_TO_GET_FILECHECK = (
    "LLVM's own FileCheck can: put it on PATH, or name it in UTC_FILECHECK.\n"
    "It comes with a build of LLVM, Homebrew's llvm and Debian's llvm-22-tools."
)
_LACKING = ("implicit-check-not", "ignore-case", "enable-var-scope")
_NEEDLESS = re.compile(r"allow-unused-prefixes|allow-deprecated-dag-overlap|dump-input.*|color|vv?")
_VALUED = re.compile(r"implicit-check-not|dump-input.*")
_FAILED_CHECK = re.compile(r"^(.*?):(\d+): (?:\x1b\[\d+m)*error:", re.M)


class CannotJudge(Problem):
    """Nothing is known of the checks: FileCheck may accept them or not."""


class Call(NamedTuple):
    """A FileCheck command, as far as the Python one understands it."""

    argv: list[str]
    lacking: list[str]
    """The options that would matter, but had to be left out."""

    @staticmethod
    def of(argv: Sequence[str], filecheck_opts: str) -> "Call":
        call, words = Call([argv[0]], []), iter([*shlex.split(filecheck_opts), *argv[1:]])
        for word in words:
            name, equals, _ = word.lstrip("-").partition("=")
            if not word.startswith("-") or not (name in _LACKING or _NEEDLESS.fullmatch(name)):
                call.argv.append(word)
            elif not equals and _VALUED.fullmatch(name):
                next(words, None)
            if word.startswith("-") and name in _LACKING:
                call.lacking.append(f"--{name}")
        return call

    def require_sound(self, done: Finished) -> None:
        """Raises `CannotJudge` unless FileCheck would have ended the same way."""
        doubt = _doubt(text_of(done.stderr)) if done.status else ""
        # Every other option only makes FileCheck stricter.
        if self.lacking and (not done.status or "--ignore-case" in self.lacking):
            doubt = " or ".join(dict.fromkeys(self.lacking))
        if doubt:
            cause = f"the Python filecheck cannot judge {doubt}"
            raise CannotJudge(cause, detail=WHERE_TO_GET_FILECHECK)


@cache
def is_python_filecheck(path: str) -> bool:
    """Its name does not tell: on macOS, `FileCheck` finds it too."""
    with suppress(OSError), open(path, "rb") as file:
        start = file.read(1024)
        return path.endswith("/filecheck") or (start[:2] == b"#!" and b"filecheck.main" in start)
    return False


def _doubt(said: str) -> str:
    """What makes a rejection unreliable, if anything does."""
    failed = _FAILED_CHECK.search(said)
    if not failed:
        return "" if "filecheck error:" in said else "these checks or options, which it cannot read"
    with suppress(OSError, IndexError):
        line = text_of(Path(failed[1]).read_bytes()).split("\n")[int(failed[2]) - 1]
        kinds = {piece.kind for piece in Pattern.parse(line).pieces}
        # It takes a NEXT line's last match, not its first, so it captures and goes on elsewhere.
        if kinds & {"variable", "number"}:
            return "a check with variables or numeric expressions"
        if (check := parse_check_line(line)) and check[1] in ("SAME", "DAG"):
            return f"a {check[1]} check"
    return "a regular expression that it cannot read" if "Malformed regex" in said else ""
