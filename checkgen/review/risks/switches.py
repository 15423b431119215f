"""Changes to a test's lit lines that keep it from failing."""

import re
from collections.abc import Iterator, Sequence

from checkgen.review.model import Flag
from checkgen.review.runs import RunPair
from checkgen.testfile.runs import CheckRun
from checkgen.words import quote

_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_IGNORED_STATUS = re.compile(r"(\|\||;) *+(?!false\b|exit [1-9]|$)[^|&;]*")
_NEVER = ("false", "!true", "%else of true", "REQUIRES: false", "UNSUPPORTED: true", "XFAIL: *")
_GATES = ("REQUIRES:", "UNSUPPORTED:", "XFAIL:")
_STRICT_OPTIONS = (
    "implicit-check-not",
    "match-full-lines",
    "strict-whitespace",
    "enable-var-scope",
)
_LAX_OPTIONS = ("ignore-case", "allow-empty", "allow-deprecated-dag-overlap", "comment-prefixes")


def neutralised(pairs: Sequence[RunPair], old: Sequence[str], new: Sequence[str]) -> list[Flag]:
    """`old` and `new` are the lit lines of each version."""
    flags = [
        flag
        for before, after in pairs
        if before and after and before.step.expanded != after.step.expanded
        for flag in _run_line(before, after)
    ]
    was, now = _gates(old), _gates(new)
    for gate in (each for each in now if each not in was):
        if gate in _NEVER or gate == "UNSUPPORTED: *":
            flags.append(Flag("lost-checks", f"{quote(gate)} keeps the test from failing"))
        else:
            flags.append(Flag("weaker-checks", f"the test has a new {quote(gate)}"))
    return list(dict.fromkeys(flags))


def _gates(lines: Sequence[str]) -> dict[str, None]:
    gates = (line.partition(" ") for line in lines if line.startswith(_GATES))
    return {
        f"{keyword} {each.strip()}": None for keyword, _, rest in gates for each in rest.split(",")
    }


def _run_line(old: CheckRun, new: CheckRun) -> Iterator[Flag]:
    if (ending := _ignored_status(new)) and not _ignored_status(old):
        yield Flag("lost-checks", f"with {quote(ending)}, FileCheck cannot fail the test")
    for condition in (each for each in _conditions(new) if each not in _conditions(old)):
        if condition in _NEVER:
            yield Flag("lost-checks", f"a RUN line is under {quote(condition)}, and never runs")
        else:
            yield Flag("weaker-checks", f"a RUN line now runs only under {quote(condition)}")
    if old.compiler and not new.compiler:
        yield Flag("weaker-checks", f"a RUN line no longer runs {quote(old.compiler.program)}")
    for verb, names, one, other in (
        ("lost", _STRICT_OPTIONS, old, new),
        ("gained", _LAX_OPTIONS, new, old),
    ):
        for option in sorted(_options(one, names) - _options(other, names)):
            yield Flag("weaker-checks", f"FileCheck {verb} {quote('--' + option)}")


def _options(run: CheckRun, names: tuple[str, ...]) -> set[str]:
    words = (word.lstrip("-") for word in run.filecheck.args)
    plain = {word for word in words if word in names}
    valued = ("implicit-check-not", "comment-prefixes")
    given = {f"{name}={e}" for name in names if name in valued for e in run.filecheck.values(name)}
    return (plain - set(valued)) | given


def _ignored_status(run: CheckRun) -> str:
    """What makes the line succeed even if FileCheck does not."""
    if run.step.joiner == "||":
        return "||"
    rest = _QUOTED.sub("", run.step.expanded).partition("FileCheck")[2]
    found = _IGNORED_STATUS.search(rest)
    return found[0].replace("%}", "").strip() if found else ""


def _conditions(run: CheckRun) -> list[str]:
    """The conditions of the `%if`s that are open where FileCheck is named."""
    text = run.step.expanded
    opened: list[str] = []
    closed = ""
    for mark in re.finditer(r"%if (.*?) ?%\{|%else|%\}", text[: max(text.rfind("FileCheck"), 0)]):
        if mark[0] == "%}":
            closed = opened.pop() if opened else ""
        else:
            opened.append(f"%else of {closed}" if mark[0] == "%else" else mark[1].strip())
    return opened
