"""Show what `utc doctor` found."""

import json
import shutil
import sys
import textwrap
from collections.abc import Sequence

from checkgen.words import printable
from utc.commands.doctor import Discovery


def report_discoveries(
    everything: Sequence[Discovery], problems: Sequence[str], style: str
) -> None:
    if style == "json":
        print(
            json.dumps(
                {"tools": [each._asdict() for each in everything], "errors": problems}, indent=2
            )
        )
    else:
        print(printable("\n".join(map(_render, everything))))
    for text in problems:
        print(text, file=sys.stderr)


def _render(found: Discovery) -> str:
    note = f"  ({found.note})" if found.note else ""
    lines = [f"{found.name:<12} {found.version:<10} {found.path or 'not found'}{note}"]
    lines += textwrap.wrap(
        " ".join(found.features),
        min(shutil.get_terminal_size().columns, 120),
        initial_indent="  features: ",
        subsequent_indent=" " * 12,
        break_on_hyphens=False,
    )
    return "\n".join(lines)
