"""Show a mending by edit, and then the tests that were left: as text, JSON or annotations."""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from checkgen.problems import Message
from checkgen.words import counted, shown_path, visible
from utc.commands.mend.results import EditGroup, MendResult, MendStatus, edit_groups
from utc.commands.request import FileResult
from utc.report.github import print_annotations
from utc.report.terminal import say
from utc.report.update import print_diff, print_message, with_skips_counted


def report_mending(results: Sequence[MendResult], style: str) -> None:
    changed = [each for each in results if each.status in ("mended", "stale")]
    if style == "json":
        print(json.dumps(_as_json(results), indent=2))
    elif any(each.diff for each in changed):
        for result in changed:
            print_diff(result.diff, exact=style == "text" and not sys.stdout.isatty())
    elif style == "text":
        for group in edit_groups(changed):
            _print_group(group)
    if style == "github":
        print_annotations((each.path, note) for each in results for note in _to_annotate(each))
    sys.stdout.flush()
    plain = [
        FileResult(e.path, "skipped" if e.status == "skipped" else "", e.messages) for e in results
    ]
    for shortened in with_skips_counted(plain, failures=()):
        for message in shortened.messages:
            print_message(message, shortened.path)
    counts = Counter(result.status for result in results)
    told = ", ".join(f"{counts[each]:,} {each}" for each in get_args(MendStatus) if counts[each])
    say(told or "no test with a RUN line was found")
    if counts["stale"]:
        say("To mend, run the same without --check and --diff.")


def _print_group(group: EditGroup) -> None:
    reach = f"{counted(group.checks, 'check')} in {counted(group.tests, 'test')}"
    print(visible(f"{group.summary}: {reach}"))
    print(f"  {shown_path(group.path)}:{group.example.edit.line}")
    for line in group.example.as_diff():
        print(f"  {visible(line)}")
    for flag in group.flags:
        print(f"  risky, {visible(flag)}")
    print()


def _to_annotate(result: MendResult) -> Iterator[Message]:
    yield from result.messages
    if result.status == "stale":
        reasons = "\n".join(dict.fromkeys(each.edit.reason for each in result.edits))
        cause = "the checks fail; `utc mend` on this file repairs them"
        yield Message("error", cause, result.edits[0].edit.line, reasons)


def _as_json(results: Sequence[MendResult]) -> dict[str, object]:
    files = [
        {
            "path": path,
            "status": status,
            "messages": [each.render(path) for each in messages],
            "edits": [
                {"line": each.edit.line, "old": each.old, "new": each.new, "group": each.group}
                for each in edits
            ],
        }
        | ({"diff": diff} if diff else {})
        for path, status, messages, edits, diff in results
    ]
    groups = [
        {name: getattr(group, name) for name in ("id", "summary", "checks", "tests", "flags")}
        for group in edit_groups(results)
    ]
    return {"files": files, "groups": groups}
