"""Show the unchecked functions and dead checks that an audit found."""

import json
import sys
from collections.abc import Iterator, Sequence

from checkgen.problems import Message
from checkgen.words import counted, shown_path, visible
from utc.commands.audit.reading import Audit, DeadCheck, Hole
from utc.report.github import print_annotations
from utc.report.update import print_message

_MOST_LINES_NAMED = 8


def report_audit(audit: Audit, unread: Sequence[str], style: str) -> None:
    unchecked = audit.holes
    for error in audit.errors:
        print(error, file=sys.stderr)
    for path in unread:
        skipped = Message("note", "skipped: utc cannot tell the functions of this language")
        print(skipped.render(path), file=sys.stderr)
    dead = list(_warnings(audit.dead))
    for path, warning in dead if style == "text" else ():
        print_message(warning, path)
    if style == "json":
        document = {
            "holes": [function._asdict() for function in unchecked],
            "dead": [check._asdict() for check in audit.dead],
        }
        print(json.dumps(document, indent=2))
    elif style == "github":
        warnings = [
            (found.path, Message("warning", _describe(found), found.line)) for found in unchecked
        ]
        print_annotations(warnings + dead)
    else:
        for found in unchecked:
            print(f"{shown_path(found.path)}:{found.line}: {visible(_describe(found))}")
    sys.stdout.flush()
    with_functions = audit.file_count - len(audit.errors) - len(unread)
    audited = counted(with_functions, "file")
    if unchecked:
        functions = len({(found.path, found.line, found.function) for found in unchecked})
        where = f"{len({found.path for found in unchecked})} of {audited}"
        advice = "`utc update` gives them checks, with --fix-prefixes where RUN lines disagree"
        print(f"{counted(functions, 'unchecked function')} in {where}; {advice}", file=sys.stderr)
    elif with_functions:
        print(f"no unchecked functions in {audited}", file=sys.stderr)
    elif not dead:
        print("no dead checks, and no test whose functions utc can tell", file=sys.stderr)
    if dead:
        where = counted(len({path for path, _ in dead}), "file")
        print(f"{counted(len(audit.dead), 'dead check')} in {where}", file=sys.stderr)


def _warnings(dead: Sequence[DeadCheck]) -> Iterator[tuple[str, Message]]:
    """A prefix without a RUN line is named once, however many checks it has."""
    lines: dict[tuple[str, str], list[int]] = {}
    for check in dead:
        lines.setdefault((check.path, check.cause), []).append(check.line)
    for (path, cause), (first, *rest) in lines.items():
        listed = ", ".join(map(str, rest[:_MOST_LINES_NAMED]))
        if len(rest) > _MOST_LINES_NAMED:
            listed += f" and {len(rest) - _MOST_LINES_NAMED:,} more"
        also = f"Also on {'lines' if len(rest) > 1 else 'line'} {listed}." if rest else ""
        yield path, Message("warning", f"dead check: {cause}", first, also)


def _describe(unchecked: Hole) -> str:
    prefixes = ",".join(unchecked.prefixes)
    return f"`{unchecked.function}` is not checked by RUN line {unchecked.run_line} ({prefixes})"
