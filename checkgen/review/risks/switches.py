"""Changes to a test's lit lines that keep it from failing."""

import re
from collections.abc import Iterator, Sequence

from checkgen.review.model import Flag
from checkgen.review.runs import RunPair
from checkgen.review.snapshot import Snapshot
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


def neutralised(pairs: Sequence[RunPair], old: Snapshot, new: Snapshot) -> list[Flag]:
    old_conditions, new_conditions = _conditions_by_line(old), _conditions_by_line(new)
    flags: list[Flag] = []
    for before, after in pairs:
        if before and after:
            had, has = old_conditions[before.line], new_conditions[after.line]
            flags += _run_line(before, after, [each for each in has if each not in had])
    was, now = _gates(old.lit_directives), _gates(new.lit_directives)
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


def _run_line(old: CheckRun, new: CheckRun, conditions: Sequence[str]) -> Iterator[Flag]:
    if (ending := _ignored_status(new)) and not _ignored_status(old):
        yield Flag("lost-checks", f"with {quote(ending)}, FileCheck cannot fail the test")
    for condition in conditions:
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


def _conditions_by_line(version: Snapshot) -> dict[int, list[str]]:
    """A RUN line is read as if each `%if` held, so only its text still has the conditions."""
    written = {each.line: each.rest for each in version.test.lit_lines}
    defined = [each.rest for each in version.test.lit_lines if each.keyword.endswith("DEFINE:")]
    in_defines = [condition for text in defined for condition in _conditions(text)]
    found = {}
    for step in (run.step for run in version.runs):
        text = " ".join(written.get(line, "") for line in range(step.line, step.last_line + 1))
        is_indirect = step.expanded.count("%if ") > text.count("%if ")
        found[step.line] = _conditions(text) + in_defines * is_indirect
    return found


def _conditions(text: str) -> list[str]:
    """Those of the `%if`s that are open where FileCheck is named, or else the last `DEFINE`."""
    end = text.rfind("FileCheck") if "FileCheck" in text else text.rfind("%{")
    opened: list[str] = []
    closed = ""
    for mark in re.finditer(r"%if (.*?) ?%\{|%else|%\}", text[: max(end, 0)]):
        if mark[0] == "%}":
            closed = opened.pop() if opened else ""
        else:
            opened.append(f"%else of {closed}" if mark[0] == "%else" else mark[1].strip())
    return opened
