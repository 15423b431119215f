"""Whether inserting checks changes what clang prints, because the output holds line numbers."""

import re

_ASKS_FOR_ITS_LINE = re.compile(r"__LINE__|__builtin_LINE|\bassert\s*\(|source_location")
# Debug information, OpenMP's kernel names and source locations, sanitisers and inline assembly.
_HOLDS_POSITIONS = re.compile(r"\bline: \d|_l\d+\b|;\d+;\d+;;|__ubsan_handle|!srcloc|annotation")


def output_may_move(compiled: str, regenerated: str) -> bool:
    """Whether checks made from compiling one text may not suit the other."""
    if not _HOLDS_POSITIONS.search(regenerated) and not _ASKS_FOR_ITS_LINE.search(regenerated):
        return False
    return _code_lines(compiled) != _code_lines(regenerated)


def _code_lines(text: str) -> list[int]:
    lines = enumerate(text.split("\n"))
    return [number for number, line in lines if line.strip() and not line.lstrip().startswith("//")]
