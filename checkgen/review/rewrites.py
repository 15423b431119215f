"""How one piece of code became another, as a value that is equal wherever it occurs."""

import json
from typing import Literal, NamedTuple
from zlib import crc32

RewriteKind = Literal[
    "opcode", "text", "lines", "directive", "register-class", "argument", "commuted", "swapped",
    "operands", "variable-pattern", "declarations", "call-joined", "call-split", "hidden-order",
    "moved", "prefix", "line-offset", "message", "setup", "other",
]  # fmt: skip


class Rewrite(NamedTuple):
    """Users name it by its id, so a change to a kind's name or fields is an upgrade step."""

    kind: RewriteKind
    old: tuple[str, ...] = ()
    """What went: whole lines for the kind `lines`, and else at most one part of a line."""
    new: tuple[str, ...] = ()
    opcode: str = ""
    """Where it was made, if `old` and `new` mean nothing without that."""

    @property
    def id(self) -> str:
        return f"{crc32(json.dumps(self).encode()):08x}"

    @property
    def spans_lines(self) -> bool:
        return len(self.old) > 1 or len(self.new) > 1


DECLARATIONS = Rewrite("declarations")
CALL_JOINED = Rewrite("call-joined")
CALL_SPLIT = Rewrite("call-split")
OTHER = Rewrite("other")
"""For a difference that only its own lines can show."""
