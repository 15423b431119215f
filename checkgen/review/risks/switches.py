"""Changes to a test's lit lines that keep it from failing."""

import re
from collections.abc import Iterator, Sequence

from checkgen.filecheck.options import FileCheckOptions
from checkgen.review.flags import Flag
from checkgen.review.runs import RunPair
from checkgen.review.snapshot import Snapshot
from checkgen.testfile.runs import CheckRun

_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_IGNORED_STATUS = re.compile(r"(\|\||;) *+(?!false\b|exit [1-9]|$)[^|&;]*")
_NEVER = ("false", "!true", "%else of true", "REQUIRES: false", "UNSUPPORTED: true", "XFAIL: *")
_GATES = ("REQUIRES:", "UNSUPPORTED:", "XFAIL:")


def neutralised(pairs: Sequence[RunPair], old: Snapshot, new: Snapshot) -> list[Flag]:
    old_conditions, new_conditions = _conditions_by_line(old), _conditions_by_line(new)
    flags: list[Flag] = []
    for before, after in pairs:
        if before and after:
            had, has = old_conditions[before.line], new_conditions[after.line]
            flags += _run_line(before, after, [entry for entry in has if entry not in had])
    was, now = _gates(old.lit_directives), _gates(new.lit_directives)
    for gate in (entry for entry in now if entry not in was):
        if gate in _NEVER or gate == "UNSUPPORTED: *":
            flags.append(Flag("lost-checks", "disabled", gate))
        else:
            flags.append(Flag("weaker-checks", "gated", gate))
    return list(dict.fromkeys(flags))


def _gates(lines: Sequence[str]) -> dict[str, None]:
    gates = (line.partition(" ") for line in lines if line.startswith(_GATES))
    return {
        f"{keyword} {entry.strip()}": None
        for keyword, _, rest in gates
        for entry in rest.split(",")
    }


def _run_line(old: CheckRun, new: CheckRun, conditions: Sequence[str]) -> Iterator[Flag]:
    if (ending := _ignored_status(new)) and not _ignored_status(old):
        yield Flag("lost-checks", "status-ignored", ending)
    for condition in conditions:
        if condition in _NEVER:
            yield Flag("lost-checks", "never-runs", condition)
        else:
            yield Flag("weaker-checks", "conditional", condition)
    if old.compiler and not new.compiler:
        yield Flag("weaker-checks", "tool-dropped", old.compiler.program)
    was, now = old.filecheck_options, new.filecheck_options
    for option in sorted(_strict_options(was) - _strict_options(now)):
        yield Flag("weaker-checks", "option-lost", option)
    for option in sorted(_lax_options(now) - _lax_options(was)):
        yield Flag("weaker-checks", "option-gained", option)


def _strict_options(options: FileCheckOptions) -> set[str]:
    bans = {f"--implicit-check-not={pattern}" for pattern in options.implicit_check_not}
    return bans | _switches(options, "match_full_lines", "strict_whitespace", "enable_var_scope")


def _lax_options(options: FileCheckOptions) -> set[str]:
    added = set(options.comment_prefixes).difference(FileCheckOptions().comment_prefixes)
    comments = {f"--comment-prefixes={prefix}" for prefix in added}
    return comments | _switches(
        options, "ignore_case", "allow_empty", "allow_deprecated_dag_overlap"
    )


def _switches(options: FileCheckOptions, *fields: str) -> set[str]:
    return {f"--{field.replace('_', '-')}" for field in fields if getattr(options, field)}


def _ignored_status(run: CheckRun) -> str:
    """What makes the line succeed even if FileCheck does not."""
    if run.step.joiner == "||":
        return "||"
    rest = _QUOTED.sub("", run.step.expanded).partition("FileCheck")[2]
    found = _IGNORED_STATUS.search(rest)
    return found[0].replace("%}", "").strip() if found else ""


def _conditions_by_line(version: Snapshot) -> dict[int, list[str]]:
    """A RUN line is read as if each `%if` held, so only its text still has the conditions."""
    written = {lit_line.line: lit_line.rest for lit_line in version.test.lit_lines}
    defined = [
        lit_line.rest for lit_line in version.test.lit_lines if lit_line.keyword.endswith("DEFINE:")
    ]
    in_defines = [condition for text in defined for condition in _conditions(text)]
    found = {}
    for step in (run.step for run in version.runs):
        text = " ".join(written.get(line, "") for line in range(step.line, step.last_line + 1))
        is_indirect = step.expanded.count("%if ") > text.count("%if ")
        found[step.line] = _conditions(text) + (in_defines if is_indirect else [])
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
