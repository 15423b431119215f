"""Write text from the output as a pattern, the way the test's author does."""

import re
from collections.abc import Iterable

from checkgen.filecheck.numbers import Values
from checkgen.filecheck.pattern import Pattern

_NAME = re.compile(r"([%@$!#^]*)((?:[\w.]|(?<=\w)[-$](?=[A-Za-z_]))+)")
_NUMBERED = re.compile(r"(.*?)(\d+)")
_ADDRESS = re.compile(r"0x[0-9a-f]{11,12}")
_STEM = re.compile(r"(?<![\w.])(?:[%$!#^][\w.]*|\.?L[\w.]*|[a-z])$")
_SYNTAX = r"\{\{+|\[\[+|\\$|[\x00-\x08\x0a-\x1f]|(?<=END)\.$|" + "|".join(
    f"(?<={word}):" for word in ("RUN", "DEFINE", "REQUIRES", "UNSUPPORTED", "XFAIL", "RETRIES")
)
"""What FileCheck, lit or a C compiler would not take for text."""


class Spelling:
    """Learns from a test's patterns which numbers its author leaves open, as in `%r{{[0-9]+}}`."""

    def __init__(self, patterns: Iterable[Pattern], paths: Iterable[str] = ()) -> None:
        """`paths` hold only on this machine, so no check may name their folders."""
        folders = (re.escape(each.rpartition("/")[0]) for each in paths if each.count("/") > 1)
        local = (rf"{each}/(?:[^\s:'\"]*/)?" for each in folders)
        self._special = re.compile(f"({'|'.join([_SYNTAX, *local])})")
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

        parts = enumerate(self._special.split(text))
        return "".join(_escaped(e) if at % 2 else _NAME.sub(spell_name, e) for at, e in parts)


def without_stray_syntax(written: str) -> str:
    """A new bracket beside an old one can open what FileCheck takes for a variable."""
    return "".join(
        each.written.replace("[[", _escaped("[[")) if each.kind == "text" else each.written
        for each in Pattern.parse(written).pieces
    )


def _escaped(special: str) -> str:
    if special.startswith("/"):
        return r"{{(.*[/\\])?}}"  # Under lit, a tool may call itself by its bare name.
    return "{{" + "".join("." if each < " " else f"\\{each}" for each in special) + "}}"
