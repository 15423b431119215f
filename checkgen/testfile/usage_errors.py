"""Recognise a tool's complaints about its own command line, which say nothing of its input."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from checkgen.filecheck.directives import Directive

Sort = Literal["unknown option", "unsupported option", "bad value", "usage"]

_UNKNOWN = "(?:unknown|unrecogni[sz]ed|unexpected|invalid|illegal|no such)"
_VALUE = (
    r"(?:value|argument|choice|parameter|pass|pipeline|analysis|target|arch|architecture|CPU|format"
    r"|emulation|(?:sub)?command|analyzer-config|model|name)\b"
)
# The first that fits decides.
_WORDINGS: dict[Sort, re.Pattern[str]] = {
    "unknown option": re.compile(
        rf"{_UNKNOWN} (?:command[- ]line |warning |remark )?(?:option|flag|switch)\b"
        r"|(?:unknown|unrecogni[sz]ed|unexpected) (?:command[- ]line )?arguments?\b"
        r"(?!.* (?:to|for) )|unknown argument ignored|`opt -passname` syntax",
        re.I,
    ),
    "unsupported option": re.compile(
        r"unsupported option|argument unused during compilation"
        r"|(?:option|flag|argument) \S+ (?:is (?:not|no longer) supported|has been removed)",
        re.I,
    ),
    "bad value": re.compile(
        rf"(?:{_UNKNOWN}|unsupported) (?:[\w-]+ ){{0,2}}{_VALUE}|for the \S+ option: "
        r"|is not (?:registered|a recognized|a valid value)|does not refer to a registered"
        r"|value should be one of|argument to \S+ is missing|requires an argument"
        r"|missing argument|unable to (?:get target for|find plugin)|no analyzer checkers",
        re.I,
    ),
    "usage": re.compile(
        r"^\W*usage:|(?:too many|not enough) positional|option: must be specified"
        r"|invalid optimization level",
        re.I,
    ),
}
_IN_THE_INPUT = re.compile(r"(?!<unknown>:0: )(?:\S*: (?:error: )?)?\S+:\d+:(?:\d+:)? ")
_NAMED = re.compile(
    r"""option -- '?(\w)\b|['"`\u2018]([^'"`\u2019]+)['"`\u2019]|(?<!\S)(--?\w[\w=+-]*)"""
    r"|(?:no such option|run-pass|command:) ([\w-]+)"
)
_FILE_OR_ADVICE = re.compile(
    r"(?i)(?<=: )'[^-'][^']*': |\b(?:did you mean|try:?|see:?|please use) .*"
)
_NAMES_NO_OPTION = re.compile(r"`opt -passname`|option -$")
_HELP = re.compile(r"--?h(?:elp[\w-]*)?|/\?")


class UsageError(NamedTuple):
    sort: Sort
    message: str
    """The tool's line."""
    option: str = ""
    """The word of the command line that is at fault. Empty if the tool does not tell."""
    named: str = ""
    """What the tool calls it, or the part of its value that it rejects."""

    @property
    def is_warning(self) -> bool:
        return "warning: " in self.message or "(ignoring " in self.message

    def is_matched_by(self, check: Directive) -> bool:
        """Whether a check is on this line: it has more of it than any error would satisfy."""
        text = " ".join(check.parsed.fragments)
        is_telling = _sort_of(text) or (self.named and self.named in text)
        return bool(is_telling) and check.parsed.fits(" ".join(self.message.split()))

    def is_expected_by(self, checks: Iterable[Directive]) -> bool:
        """Whether one of these is on the same complaint, be it in other words."""
        for check in checks:
            text = " ".join(check.parsed.fragments)
            is_reworded = _sort_of(text) == self.sort and self.named in text
            if check.suffix != "NOT" and (is_reworded or self.is_matched_by(check)):
                return True
        return False


def usage_errors(output: str, words: Sequence[str]) -> list[UsageError]:
    """The complaints in the output of a command with these arguments."""
    found = []
    for line in map(str.strip, output.split("\n")):
        if not (sort := _sort_of(line[:500])) or _IN_THE_INPUT.match(line):
            continue
        names = ["".join(groups) for groups in _NAMED.findall(_FILE_OR_ADVICE.sub("", line))]
        blamed = [(option, name) for name in names if (option := _option_with(name, words))]
        if sort == "unknown option":  # It may come from a response file.
            blamed += ((name, name) for name in names if name.startswith("-"))
        if blamed:
            found.append(UsageError(sort, line, *blamed[0]))
        elif _NAMES_NO_OPTION.search(line) or (sort == "usage" and not _asks_for_help(words)):
            found.append(UsageError(sort, line))
    # The usage text that follows a complaint is part of it.
    return [error for error in found if error.sort != "usage"] or found[:1]


def least_ptx_version(output: str) -> str:
    """The one that the tool says its CPU needs, as in `+ptx70`."""
    found = re.search(
        r"(?:[Mm]inimum required|requires) PTX (?:ISA )?version (?:is )?(\d+)\.(\d)", output
    )
    return found[1] + found[2] if found else ""


def _sort_of(text: str) -> Sort | None:
    return next((sort for sort, wording in _WORDINGS.items() if wording.search(text)), None)


def _asks_for_help(words: Sequence[str]) -> bool:
    return any(map(_HELP.fullmatch, words))


def _option_with(name: str, words: Sequence[str]) -> str:
    """The option that is so named, or that has this in its value. Tools vary the dashes."""
    bare = name.strip("-=.")
    whole = re.compile(rf"(?:^-*|[^\w.-]){re.escape(bare)}(?![\w.])")
    for before, word in pairwise(["", *words] if bare else []):
        if whole.search(word) and not word.startswith("/"):
            is_value = before.startswith("-") and "=" not in before and not word.startswith("-")
            return before if is_value else word
    return ""
