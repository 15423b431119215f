"""Write text from the output as a pattern, the way the test's author does."""

import re
from collections.abc import Iterable

from checkgen.filecheck.numbers import Values
from checkgen.filecheck.pattern import Pattern
from checkgen.filecheck.spelling import (
    escape_line,
    escape_openers,
    spelled,
    without_folders,
    without_hashes,
    without_version,
)

_NAME = re.compile(r"([%@$!#^]*)((?:[\w.]|(?<=\w)[-$](?=[A-Za-z_]))+)")
_NUMBERED = re.compile(r"(.*?)(\d+)")
_ADDRESS = re.compile(r"0x[0-9a-f]{11,12}")
_STEM = re.compile(r"(?<![\w.])(?:[%$!#^][\w.]*|\.?L[\w.]*|[a-z])$")


class Style:
    """Learns from a test's patterns which numbers its author leaves open, as in `%r{{[0-9]+}}`."""

    def __init__(self, patterns: Iterable[Pattern], paths: Iterable[str] = ()) -> None:
        """`paths` hold only on this machine, so no check may name their folders."""
        self._paths = tuple(paths)
        self._open: dict[str, str] = {}
        for pattern in patterns:
            for before, piece in zip(pattern.pieces, pattern.pieces[1:], strict=False):
                regex = piece.written[2:-2] if piece.kind == "regex" else piece.definition
                if regex and before.kind == "text":
                    self._learn(before.written, regex)
            if pattern.pieces and pattern.pieces[0].definition:
                self._learn("", pattern.pieces[0].definition)

    def _learn(self, before: str, regex: str) -> None:
        found = re.fullmatch(r"([%$!#\w]*)((?:\[[^\]]+\]|\.)[*+])", regex)
        if found and (stem := _STEM.search(before[-20:] + found[1])):
            # A wildcard would say less than is known: that a number stands here.
            is_numeric = found[2].startswith("[0-9]")
            self._open.setdefault(stem[0], "{{" + (found[2] if is_numeric else "[0-9]+") + "}}")

    def spell(
        self, text: str, values: Values, was_variable: bool = False, is_new: bool = True
    ) -> str:
        """Only text that `is_new`, and replaces nothing, has its numbers left open."""
        variables = {value: name for name, value in values.items() if isinstance(value, str)}

        def spell_name(found: re.Match[str]) -> str:
            whole, sigil, bare = found[0], found[1], found[2]
            numbered = _NUMBERED.fullmatch(whole)
            is_value = sigil or was_variable or (numbered and numbered[1] in self._open)
            if whole in variables and is_value:
                return f"[[{variables[whole]}]]"
            if bare in variables and sigil and (sigil == "%" or not bare.isdigit()):
                return f"{sigil}[[{variables[bare]}]]"
            if _ADDRESS.fullmatch(whole) and (is_new or whole[2] in "57"):
                return "0x{{[0-9a-f]+}}"
            stem = numbered[1] if numbered and (sigil or len(numbered[1]) > 1) else ""
            return stem + self._open[stem] if is_new and stem in self._open else whole

        return spelled(_NAME.sub(spell_name, escape_line(without_folders(text, self._paths))))


def finished(written: str) -> str:
    """Where new text meets old, they may form a hash or open a variable."""
    pieces = []
    for piece in Pattern.parse(written).pieces:
        text = piece.written
        if piece.kind == "text":
            text = text.replace("[[", escape_openers("[["))
            text = spelled(without_hashes(without_version(text)))
        pieces.append(text)
    return "".join(pieces)
