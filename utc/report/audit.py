"""Show the holes that an audit found."""

import json
import sys
from collections.abc import Sequence

from checkgen.problems import Message
from checkgen.words import counted, shown_path, visible
from utc.commands.audit import Audit, Hole
from utc.report.github import print_annotations


def report_audit(audit: Audit, unread: Sequence[str], style: str) -> None:
    holes, errors, file_count = audit
    for error in errors:
        print(error, file=sys.stderr)
    for path in unread:
        skipped = Message("note", "skipped: utc cannot tell the functions of this language")
        print(skipped.render(path), file=sys.stderr)
    if style == "json":
        print(json.dumps({"holes": [hole._asdict() for hole in holes]}, indent=2))
    elif style == "github":
        print_annotations((h.path, Message("warning", _describe(h), h.line)) for h in holes)
    else:
        for hole in holes:
            print(f"{shown_path(hole.path)}:{hole.line}: {visible(_describe(hole))}")
    sys.stdout.flush()
    audited = counted(file_count - len(errors) - len(unread), "file")
    if holes:
        where = f"{len({hole.path for hole in holes})} of {audited}"
        advice = "`utc update --fix-prefixes` closes those where RUN lines disagree"
        print(f"{counted(len(holes), 'hole')} in {where}; {advice}", file=sys.stderr)
    else:
        print(f"no holes in {audited}", file=sys.stderr)


def _describe(hole: Hole) -> str:
    prefixes = ",".join(hole.prefixes)
    return f"`{hole.function}` is not checked by RUN line {hole.run_line} ({prefixes})"
