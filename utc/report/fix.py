"""The account of `utc fix`: what changed, and what is left to do, with each cause once."""

import json
import shlex
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple, get_args

from checkgen.change.changes import FunctionChange, groups_of
from checkgen.change.selection import EQUIVALENT
from checkgen.problems import Message
from checkgen.review.causes import causes
from checkgen.review.flags import Flag
from checkgen.review.results import Group
from checkgen.review.rewrites import DECLARATIONS
from checkgen.words import as_argument, counted, printable, quote, shown_path
from utc.commands.fix import FixOutcome, fix_outcome
from utc.pipeline.result import Result
from utc.report.behaviour import changed_functions, functions_as_json
from utc.report.causes import Cause, Heading, causes_of, remarks
from utc.report.changes import group_as_json, reach, title
from utc.report.github import print_annotations
from utc.report.results import messages_of
from utc.report.update import print_diff, print_message
from utc.report.wording import first_of, rewrite_title

_MOST_EDITS = 8
_MOST_IN_FULL = 6
"""With more causes than this, a tool's own words are left to -v."""
_MOST_NAMED = 40
_ADVICE = {
    "Miscompiled": ": correct the compiler",
    "Held back as weaker": ": correct the compiler, or else accept",
    "Rejected by a tool": ": where one edit would do, add --replace OLD NEW",
}
_HEADINGS: tuple[Heading, ...] = get_args(Heading)


class Manner(NamedTuple):
    style: str
    is_written: bool
    is_verbose: bool
    options: Sequence[str]
    """Those that give another command the same tools."""
    choice: Sequence[str]
    """The words that chose the tests."""


def report_fixes(results: Sequence[Result], manner: Manner) -> None:
    left = sorted(causes_of(results), key=lambda cause: _HEADINGS.index(cause.heading))
    is_in_full = manner.is_verbose or len(left) <= _MOST_IN_FULL
    for path, message in _messages(results, left, manner, is_in_full):
        print_message(message, path)
    if manner.style == "json":
        print(json.dumps(_as_json(results, left, manner), indent=2))
        return
    if manner.style == "github":
        stale = Message("error", "this test fails; `utc fix` would repair it")
        unwritten = ((own.path, stale) for own in results if own.accepted and not manner.is_written)
        print_annotations([*(cause.message for cause in left), *unwritten, *remarks(results)])
    has_diffs = any(result.diff for result in results)
    for result in results if has_diffs else ():
        print_diff(result.diff, exact=manner.style == "text" and not sys.stdout.isatty())
    sys.stdout.flush()
    accepted = [change for result in results for change in result.accepted]
    sections = {"Edits": list(_edits(accepted, manner.is_verbose))}
    for heading in _HEADINGS:
        own = (cause for cause in left if cause.heading == heading)
        sections[heading] = [line for cause in own for line in _told(cause, manner, is_in_full)]
        if heading == "Held back as weaker":
            sections["Written, but worth a look"] = list(_worth_a_look(accepted))
    parts = [
        [heading + _ADVICE.get(heading, ""), *lines] for heading, lines in sections.items() if lines
    ]
    text = "\n\n".join(map("\n".join, [*parts, list(_closing(results, manner.is_written))]))
    print(printable(text), file=sys.stderr if has_diffs else sys.stdout, flush=True)


def _messages(
    results: Sequence[Result], left: Sequence[Cause], manner: Manner, is_in_full: bool
) -> Iterator[tuple[str, Message]]:
    if manner.is_verbose:
        yield from ((result.path, own) for result in results for own in messages_of(result))
        return
    for path, message in remarks(results):
        yield path, message if is_in_full else message._replace(detail="")
    yield from (cause.message for cause in left if is_in_full)


def _edits(changes: Sequence[FunctionChange], is_verbose: bool) -> Iterator[str]:
    groups = groups_of(changes)
    found = sorted(causes(groups), key=lambda cause: -cause.whole.tests)
    shown = found if is_verbose else found[:_MOST_EDITS]
    for cause in shown:
        yield f"  {rewrite_title(cause.rewrite)}: {reach(cause)}"
    ids = {DECLARATIONS.id, *(group.id for group in groups)}
    own = [
        f"{title(change)} in {shown_path(change.path)}"
        for change in changes
        if not change.is_equivalent and not change.is_covered_by(ids)
    ]
    equivalent = sum(change.is_equivalent and not change.is_by_hand for change in changes)
    cures = sum(bool(change.cures) for change in changes)
    rest = {
        f"{counted(cures, 'function')} no longer weaker than the IR asks": cures,
        f"{counted(len(found) - len(shown), 'rarer edit')}, which -v lists": found != shown,
        f"{counted(equivalent, 'function')} with equivalent code [{EQUIVALENT}]": equivalent,
        f"other changes to {first_of(own, len(own) if is_verbose else 1)}": own,
    }
    yield from (f"  {text}" for text, applies in rest.items() if applies)


def _worth_a_look(changes: Sequence[FunctionChange]) -> Iterator[str]:
    by_test: dict[tuple[str, str], list[str]] = {}
    for change in changes:
        if change.lost_subject:
            news = f"{quote(change.lost_subject)} is gone from"
            by_test.setdefault((change.path, news), []).append(title(change))
    for change in changes:
        if change.has_swollen and not change.lost_subject:
            by_test.setdefault((change.path, "much longer code for"), []).append(title(change))
    for (path, news), names in by_test.items():
        yield f"  {shown_path(path)}: {news} {first_of(names, 1)}"


def _told(cause: Cause, manner: Manner, is_in_full: bool) -> Iterator[str]:
    path, message = cause.message
    tests = counted(len(cause.tests), "test")
    where = f"{shown_path(path)}:{message.line}: " if is_in_full else ""
    yield f"  {where}{cause.summary} ({tests}) [{cause.id}]"
    yield from (f"    {line}" for line in ([] if is_in_full else _one_edit(cause.example)))
    yield f"    next: {_next_step(cause, manner)}"


def _one_edit(diff: Sequence[str]) -> list[str]:
    lines = [line for line in diff if line[0] != "@"]
    is_pair = [line[0] for line in lines[:2]] == ["-", "+"]
    return [line if len(line) < 116 else f"{line[:114]}…" for line in lines[: 1 + is_pair]]


def _next_step(cause: Cause, manner: Manner) -> str:
    # An id finds its own tests.
    is_wide = len(cause.tests) > _MOST_NAMED and cause.id in cause.step and "-" not in manner.choice
    tests = manner.choice if is_wide else map(as_argument, cause.tests)
    if "-v" in cause.step:
        tests = [as_argument(cause.tests[0])]  # One shows what all of them say.
    options = (
        manner.options if "fix" in cause.step else takewhile("--replace".__ne__, manner.options)
    )
    return shlex.join([*cause.step, *options, *tests])


def _closing(results: Sequence[Result], written: bool) -> Iterator[str]:
    yield from changed_functions(result.functions for result in results)
    counts = Counter(map(fix_outcome, results))
    need = "needs" if counts["needs-person"] == 1 else "need"
    words = {
        "needs-person": f"{need} a manual fix",
        "crashes": "crashing",
        "cannot-run": "cannot run",
    }
    told = [f"{counts[e]:,} {words.get(e, e)}" for e in get_args(FixOutcome) if counts[e]]
    yield f"{counted(len(results), 'test')}: {', '.join(told)}." if told else "No test to fix."
    reasons = Counter(m.cause for e in results if e.outcome == "skipped" for m in e.messages)
    yield from (f"  {count:,} {reason}" for reason, count in reasons.most_common())
    if any(result.accepted for result in results):
        yield "`utc review` explains the change." if written else "Nothing was written."


def _as_json(results: Sequence[Result], left: Sequence[Cause], manner: Manner) -> dict[str, object]:
    tests = [
        {
            "path": result.path,
            "outcome": fix_outcome(result),
            "messages": [message.render(result.path) for message in messages_of(result)],
            "functions": functions_as_json(result.functions),
        }
        | ({"diff": result.diff} if result.diff else {})
        for result in results
    ]
    offered = [change for result in results for change in result.decisions]
    groups = [group_as_json(group, _common_flags(group)) for group in groups_of(offered)]
    told = [
        {"id": own.id, "summary": own.summary, "tests": own.tests, "next": _next_step(own, manner)}
        for own in left
    ]
    return {"tests": tests, "groups": groups, "causes": told}


def _common_flags(group: Group) -> list[Flag]:
    first, *others = (occurrence.flags for occurrence in group.occurrences)
    names = [{flag.name for flag in flags} for flags in others]
    return [flag for flag in first if all(flag.name in own for own in names)]
