"""Get FileCheck's verdict, even where only the Python `filecheck` stands in for it."""

import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from checkgen.filecheck.directives import parse_check_line
from checkgen.filecheck.pattern import Pattern
from checkgen.problems import Problem
from utc.system import process
from utc.system.process import Finished, text_of

_ADVICE = (
    "LLVM's own FileCheck can: put it on PATH, or name it in UTC_FILECHECK.\n"
    "It comes with a build of LLVM, Homebrew's llvm and Debian's llvm-22-tools."
)
_LACKING = ("implicit-check-not", "ignore-case", "enable-var-scope")
_NEEDLESS = re.compile(r"allow-unused-prefixes|allow-deprecated-dag-overlap|dump-input.*|color|vv?")
_VALUED = re.compile(r"implicit-check-not|dump-input.*")
_FAILED_CHECK = re.compile(r"^(.*?):(\d+): (?:\x1b\[\d+m)*error:", re.M)


class CannotJudge(Problem):
    """Nothing is known of the checks: FileCheck may accept them or not."""


def run(argv: Sequence[str], *, env: Mapping[str, str], **options: Any) -> Finished:
    """As `process.run`. Raises `CannotJudge` unless FileCheck would have ended the same way."""
    if not is_python_filecheck(argv[0]):
        return process.run(argv, env=env, **options)
    understood, lacking = _split_options([*shlex.split(env.get("FILECHECK_OPTS", "")), *argv[1:]])
    done = process.run([argv[0], *understood], env=env, **options)
    doubt = _doubt(text_of(done.stderr)) if done.status else ""
    # Every other option only makes FileCheck stricter.
    if lacking and (not done.status or "--ignore-case" in lacking):
        doubt = " or ".join(dict.fromkeys(lacking))
    if doubt:
        raise CannotJudge(f"the Python filecheck cannot judge {doubt}", detail=_ADVICE)
    return done


def _split_options(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """What the Python one understands, and the options it lacks that would matter."""
    understood, lacking, words = [], [], iter(arguments)
    for word in words:
        name, equals, _ = word.lstrip("-").partition("=")
        if not word.startswith("-") or not (name in _LACKING or _NEEDLESS.fullmatch(name)):
            understood.append(word)
            continue
        if not equals and _VALUED.fullmatch(name):
            next(words, None)
        if name in _LACKING:
            lacking.append(f"--{name}")
    return understood, lacking


@cache
def is_python_filecheck(path: str) -> bool:
    """Its name does not tell: on macOS, `FileCheck` finds it too."""
    with suppress(OSError), open(path, "rb") as file:
        start = file.read(1024)
        return path.endswith("/filecheck") or (start[:2] == b"#!" and b"filecheck.main" in start)
    return False


def _doubt(stderr: str) -> str:
    """What makes a rejection unreliable, if anything does."""
    failed = _FAILED_CHECK.search(stderr)
    if not failed:
        return (
            "" if "filecheck error:" in stderr else "these checks or options, which it cannot read"
        )
    with suppress(OSError, IndexError):
        line = text_of(Path(failed[1]).read_bytes()).split("\n")[int(failed[2]) - 1]
        kinds = {piece.kind for piece in Pattern.parse(line).pieces}
        # It takes a NEXT line's last match, not its first, so it captures and goes on elsewhere.
        if kinds & {"variable", "number"}:
            return "a check with variables or numeric expressions"
        if (check := parse_check_line(line)) and check[1] in ("SAME", "DAG"):
            return f"a {check[1]} check"
    return "a regular expression that it cannot read" if "Malformed regex" in stderr else ""
