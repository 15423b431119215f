"""Show a mending by edit, and then the tests that were left: as text, JSON or annotations."""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from checkgen.change.changes import FileChange, groups_of
from checkgen.problems import Message
from checkgen.review.flags import Flag
from checkgen.review.results import Group
from checkgen.words import counted, shown_path, visible
from utc.commands.mend import MendStatus, mend_status
from utc.commands.update import FileResult
from utc.pipeline.result import FunctionResult, Result
from utc.report.behaviour import changed_functions, functions_as_json
from utc.report.changes import MendedLine, as_diff, group_as_json, mended_lines
from utc.report.github import print_annotations
from utc.report.results import messages_of
from utc.report.terminal import say
from utc.report.update import print_diff, print_message, with_skips_counted
from utc.report.wording import flag_text, rewrite_title

_MOST_ROWS = 4


class MendResult(NamedTuple):
    path: str
    status: MendStatus
    messages: tuple[Message, ...] = ()
    edits: tuple[MendedLine, ...] = ()
    """For a test that was left, those that were certain."""
    diff: str = ""
    """The change as a unified diff, if one was asked for."""
    change: FileChange | None = None
    functions: tuple[FunctionResult, ...] = ()
    """The behaviour of those that changed."""


def mend_result(result: Result) -> MendResult:
    messages, edits = messages_of(result), mended_lines(result.change) if result.change else ()
    if result.outcome == "expected failure":
        messages = (Message("note", "skipped: it is expected to fail"),)
    return MendResult(
        result.path,
        mend_status(result),
        messages,
        edits,
        result.diff,
        result.change,
        result.functions,
    )


def report_mending(results: Sequence[MendResult], style: str) -> None:
    changed = [result for result in results if result.status in ("mended", "stale")]
    if style == "json":
        print(json.dumps(_as_json(results), indent=2))
    elif any(result.diff for result in changed):
        for result in changed:
            print_diff(result.diff, exact=style == "text" and not sys.stdout.isatty())
    elif style == "text":
        for group in _groups(changed):
            _print_group(group)
    if style == "github":
        print_annotations(
            (result.path, note) for result in results for note in _to_annotate(result)
        )
    sys.stdout.flush()
    plain = [
        FileResult(result.path, "skipped" if result.status == "skipped" else "", result.messages)
        for result in results
    ]
    for shortened in with_skips_counted(plain, failures=()):
        for message in shortened.messages:
            print_message(message, shortened.path)
    counts = Counter(result.status for result in results)
    told = ", ".join(
        f"{counts[status]:,} {status}" for status in get_args(MendStatus) if counts[status]
    )
    for line in changed_functions(result.functions for result in results):
        say(line)
    say(told or "no test with a RUN line was found")
    if counts["stale"]:
        say("To mend, run the same without --check and --diff.")


def _groups(results: Sequence[MendResult]) -> list[Group]:
    changes = (result.change for result in results if result.change)
    return groups_of([function for change in changes for function in change.functions])


def _flags(group: Group) -> list[Flag]:
    return list(dict.fromkeys(flag for place in group.occurrences for flag in place.flags))


def _print_group(group: Group) -> None:
    reach = f"{counted(group.checks, 'check')} in {counted(group.tests, 'test')}"
    example = group.example
    print(visible(f"{rewrite_title(group.rewrite)}: {reach} [{group.id}]"))
    print(f"  {shown_path(example.path)}:{example.line}")
    for line in as_diff(example.rows[:_MOST_ROWS]):
        print(f"  {visible(line)}")
    if example.rows[_MOST_ROWS:]:
        print("  …")
    for flag in _flags(group):
        print(f"  risky, {visible(flag_text(flag))}")
    print()


def _to_annotate(result: MendResult) -> Iterator[Message]:
    yield from result.messages
    if result.status == "stale":
        reasons = "\n".join(dict.fromkeys(mended.edit.reason for mended in result.edits))
        cause = "the checks fail; `utc mend` on this file repairs them"
        yield Message("error", cause, result.edits[0].edit.line, reasons)


def _as_json(results: Sequence[MendResult]) -> dict[str, object]:
    files = [
        {
            "path": path,
            "status": status,
            "messages": [message.render(path) for message in messages],
            "edits": [
                {
                    "line": mended.edit.line,
                    "old": mended.old,
                    "new": mended.new,
                    "group": mended.group,
                }
                for mended in edits
            ],
            "functions": functions_as_json(functions),
        }
        | ({"diff": diff} if diff else {})
        for path, status, messages, edits, diff, _, functions in results
    ]
    groups = [group_as_json(group, _flags(group)) for group in _groups(results)]
    return {"files": files, "groups": groups}
