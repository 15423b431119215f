"""Show the holes and dead checks that an audit found."""

import json
import sys
from collections.abc import Iterator, Sequence

from checkgen.problems import Message
from checkgen.words import counted, shown_path, visible
from utc.commands.audit import Audit, DeadCheck, Hole
from utc.report.github import print_annotations
from utc.report.update import print_message


def report_audit(audit: Audit, unread: Sequence[str], style: str) -> None:
    holes, errors, file_count = audit
    for error in errors:
        print(error, file=sys.stderr)
    for path in unread:
        skipped = Message("note", "skipped: utc cannot tell the functions of this language")
        print(skipped.render(path), file=sys.stderr)
    dead = list(_warnings(audit.dead))
    for path, warning in dead if style == "text" else ():
        print_message(warning, path)
    if style == "json":
        found: dict[str, Sequence[Hole | DeadCheck]] = {"holes": holes, "dead": audit.dead}
        print(json.dumps({key: [e._asdict() for e in found[key]] for key in found}, indent=2))
    elif style == "github":
        print_annotations(
            [(h.path, Message("warning", _describe(h), h.line)) for h in holes] + dead
        )
    else:
        for hole in holes:
            print(f"{shown_path(hole.path)}:{hole.line}: {visible(_describe(hole))}")
    sys.stdout.flush()
    audited = counted(file_count - len(errors) - len(unread), "file")
    if holes:
        where = f"{len({hole.path for hole in holes})} of {audited}"
        advice = "`utc update` closes them, with --fix-prefixes where RUN lines disagree"
        print(f"{counted(len(holes), 'hole')} in {where}; {advice}", file=sys.stderr)
    else:
        print(f"no holes in {audited}", file=sys.stderr)
    if dead:
        where = counted(len({path for path, _ in dead}), "file")
        print(f"{counted(len(audit.dead), 'dead check')} in {where}", file=sys.stderr)


def _warnings(dead: Sequence[DeadCheck]) -> Iterator[tuple[str, Message]]:
    """A prefix without a RUN line is named once, however many checks it has."""
    lines: dict[tuple[str, str], list[int]] = {}
    for each in dead:
        lines.setdefault((each.path, each.cause), []).append(each.line)
    for (path, cause), (first, *rest) in lines.items():
        listed = ", ".join(map(str, rest[:8])) + f" and {len(rest) - 8:,} more" * (len(rest) > 8)
        also = f"Also on line{'s' * (len(rest) > 1)} {listed}." if rest else ""
        yield path, Message("warning", f"dead check: {cause}", first, also)


def _describe(hole: Hole) -> str:
    prefixes = ",".join(hole.prefixes)
    return f"`{hole.function}` is not checked by RUN line {hole.run_line} ({prefixes})"
