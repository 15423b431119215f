"""The account of `utc fix`: what changed, whether for the better, and what is left to do."""

import json
import shlex
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from checkgen.choice.model import FunctionChange, like_groups
from checkgen.choice.naming import EQUIVALENT
from checkgen.review.ranking import Total, summed
from checkgen.words import as_argument, counted, printable, shown_path
from utc.commands.fix.batch import Fixed
from utc.commands.fix.diagnose import Outcome
from utc.report.github import print_annotations
from utc.report.update import print_diff, print_message

_MOST_GROUPS = 15


def report_fixes(
    results: Sequence[Fixed], style: str, written: bool, tool_words: Sequence[str]
) -> None:
    for result in sorted(results, key=lambda each: each.still_fails):
        for message in result.messages if result.outcome != "skipped" else ():
            print_message(message, result.path)
    if style == "json":
        print(json.dumps(_as_json(results), indent=2))
        return
    if style == "github":
        print_annotations((each.path, note) for each in results for note in each.messages)
    has_diffs = any(each.diff for each in results)
    for result in results if has_diffs else ():
        print_diff(result.diff, exact=style == "text" and not sys.stdout.isatty())
    sys.stdout.flush()
    text = "\n\n".join(filter(None, map("\n".join, _sections(results, written, tool_words))))
    print(printable(text), file=sys.stderr if has_diffs else sys.stdout, flush=True)


def _sections(
    results: Sequence[Fixed], written: bool, tool_words: Sequence[str]
) -> Iterator[Iterator[str]]:
    accepted = [change for each in results for change in each.accepted]
    yield _edits(accepted)
    yield _by_chip(summed(total for each in accepted for total in each.totals))
    yield _left([each for each in results if each.still_fails], tool_words)
    yield _closing(results, written)


def _edits(changes: Sequence[FunctionChange]) -> Iterator[str]:
    groups = like_groups(changes)
    yield from ["Edits"] * bool(changes)
    for group in groups[:_MOST_GROUPS]:
        yield f"  {group.edit.summary}"
        reach = f"{counted(group.edit.checks, 'check')} in {counted(group.tests, 'test')}"
        yield f"    {reach} [{group.edit.id}]"
    if rarer := groups[_MOST_GROUPS:]:
        yield f"  {counted(len(rarer), 'rarer edit')}, which --format json lists"
    if equivalent := sum(each.is_equivalent for each in changes):
        yield f"  {counted(equivalent, 'function')} with equivalent code [{EQUIVALENT}]"
    ids = {group.edit.id for group in groups}
    if rest := sum(not each.is_equivalent and not each.is_covered_by(ids) for each in changes):
        own = "a change of its own" if rest == 1 else "changes of their own"
        yield f"  {counted(rest, 'function')} with {own}"


def _by_chip(totals: Sequence[Total]) -> Iterator[str]:
    names = [f"{each.target} {each.cpu}".strip() for each in totals]
    width = max(map(len, ["By chip", *names])) + 2
    if totals:
        yield f"{'By chip':{width + 2}}functions  better  worse  instructions"
    for name, (_, _, functions, better, worse, before, after) in zip(names, totals, strict=True):
        change = f"{before.instructions:,} → {after.instructions:,}"
        yield f"  {name:{width}}{functions:9,}{better:8,}{worse:7,}  {change}"


def _left(results: Sequence[Fixed], tool_words: Sequence[str]) -> Iterator[str]:
    yield from ["Still failing"] * bool(results)
    for result in results:
        first = min(result.messages, key=lambda each: each.severity != "error")
        yield f"  {shown_path(result.path)}:{first.line}"
        yield f"    {first.cause.removeprefix('still failing: ')}"
        yield f"    next: {_next_step(result, tool_words)}"


def _next_step(result: Fixed, tool_words: Sequence[str]) -> str:
    words = shlex.join([*tool_words, as_argument(result.path)])
    if result.outcome == "crashes":
        return "correct the compiler; the command that reproduces it is above"
    if result.outcome == "rejected" or any(each.flags for each in result.offered):
        return f"correct the compiler, or accept it with `utc fix -i {words}`"
    if any("no check strings found" in each.cause + each.detail for each in result.messages):
        return f"give it checks with `utc update {words}`"
    return f"follow the message above, then run `utc fix {words}`"


def _closing(results: Sequence[Fixed], written: bool) -> Iterator[str]:
    counts = Counter(each.outcome for each in results)
    need = "needs" if counts["needs-person"] == 1 else "need"
    words = {"needs-person": f"{need} a person", "crashes": "crashing"}
    told = [f"{counts[e]:,} {words.get(e, e)}" for e in get_args(Outcome) if counts[e]]
    yield f"{counted(len(results), 'test')}: {', '.join(told)}." if told else "No test to fix."
    reasons = Counter(m.cause for e in results if e.outcome == "skipped" for m in e.messages)
    yield from (f"  {count:,} {reason}" for reason, count in reasons.most_common())
    if any(each.accepted for each in results):
        yield "`utc review` explains the change." if written else "Nothing was written."


def _as_json(results: Sequence[Fixed]) -> dict[str, object]:
    tests = [
        {
            "path": each.path,
            "outcome": each.outcome,
            "messages": [message.render(each.path) for message in each.messages],
        }
        | ({"diff": each.diff} if each.diff else {})
        for each in results
    ]
    groups = [
        {
            "id": group.edit.id,
            "summary": group.edit.summary,
            "checks": group.edit.checks,
            "tests": group.tests,
            "flags": group.flags,
        }
        for group in like_groups(change for each in results for change in each.offered)
    ]
    return {"tests": tests, "groups": groups}
