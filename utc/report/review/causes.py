"""What tells apart the groups that have one cause."""

import re
from collections import Counter

from checkgen.review.causes import Cause, in_opcodes
from checkgen.review.rewrites import Rewrite
from checkgen.words import quote
from utc.report.wording import rewrite_text

_CONSTANT = re.compile(r"(?<![\w.])-?\d[\w.]*")


def variants(cause: Cause) -> list[str]:
    """What tells each of the other groups from the first, with its count."""
    first, *others = cause.groups
    counts: Counter[str] = Counter()
    for other in others:
        counts[_variant(first.rewrite, other.rewrite)] += other.functions
    return [f"{words} ({count:,})" for words, count in counts.items()]


def _variant(first: Rewrite, other: Rewrite) -> str:
    if other.spans_lines:
        known = _opcodes_and_constants(first)
        own = [" ".join(word for word in _opcodes_and_constants(other) if word not in known)]
    else:
        known = [*first.old, *first.new, first.opcode]
        own = [
            text for text in (*other.old, *other.new, other.opcode) if text and text not in known
        ]
        if len(own) > 1 and other.kind != "opcode":
            return rewrite_text(other)
    return " → ".join(quote(text, len(text)) for text in own if text) or "with other operands"


def _opcodes_and_constants(rewrite: Rewrite) -> list[str]:
    opcodes = in_opcodes(rewrite)
    constants = _CONSTANT.findall("\n".join(rewrite.new or rewrite.old))
    return list(dict.fromkeys([*opcodes.old, *opcodes.new, *constants]))
