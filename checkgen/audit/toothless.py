"""Find the checks that pass whatever the tool does, from what it prints."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from checkgen.align import is_one_slip
from checkgen.audit.dead import DeadLine
from checkgen.code.targets.powerpc.target import POWERPC
from checkgen.code.triples import target_of, triple_of
from checkgen.filecheck.matcher import Match, Matched, match_file
from checkgen.filecheck.matching import Input
from checkgen.testfile.checked import Checked
from checkgen.testfile.file import TestFile
from checkgen.testfile.languages.ir import module_triple
from checkgen.words import quote

_WORD = re.compile(r"(?<![\w.%@$-])[A-Za-z_][\w.]*\w")
_SHORTEST_MISSPELT = 9
_FENCE = re.compile(r"\b(?:fence|membar|d[ms]b|sync)\b")
_ORDERED = re.compile(r"\b(?:seq_cst|acq_rel|acquire|release|aqrl|aq|rl)\b")
_WEAKER = (
    (r"\b(d[ms]b [ino]sh)\b", r"\1ld"),
    (r"^sync$", "lwsync"),
    (r"\bfence rw, (r?)w\b", r"fence rw, r"),
    (r"\b(?:seq_cst|acq_rel|acquire|release)(?= *(?:,|$))", "monotonic"),
    (r"\bfence (?:seq_cst|acq_rel)", "fence acquire"),
    (r"\bfence\.sc\b", "fence.acq_rel"),
    (r"\.(?:sys|gpu|gl)\b", ".cta"),
    (r"\.aqrl\b", ".aq"),
)


class Ban(NamedTuple):
    """A word of a `-NOT`."""

    line: int
    word: str
    in_test: frozenset[str]
    """The nearly equal words that the test has too. Its author has told them apart."""


class Examined(NamedTuple):
    findings: list[DeadLine]
    bans: list[Ban]
    """Those whose word this output lacks."""
    words: set[str]


def examine(test: TestFile, run: Checked, path: str) -> Examined:
    output = Input(run.output, run.options)
    matched = match_file(run.directives(test), output)
    words = set(_WORD.findall(run.output))
    if matched.mismatches:
        return Examined([], [], words)
    found = (
        _by_own_path(match, output, path) or _by_weaker(match, output, run, test)
        for match in matched.matches
        if match.directive.suffix != "EMPTY"
    )
    return Examined(list(filter(None, found)), list(_bans(matched, words, test)), words)


class Vocabulary:
    """The words of all the outputs of a run."""

    def __init__(self, words: Iterable[str]) -> None:
        self._by_start: dict[str, list[str]] = {}
        for word in sorted(words):
            self._by_start.setdefault(word[:2].lower(), []).append(word)
        self._text = " ".join(word for alike in self._by_start.values() for word in alike)

    def disarmed(self, ban: Ban) -> DeadLine | None:
        alike = () if ban.word in self._text else self._by_start.get(ban.word[:2].lower(), ())
        near = (
            word for word in alike if _is_respelling(ban.word, word) and word not in ban.in_test
        )
        if not (printed := next(near, "")):
            return None
        return DeadLine(
            ban.line, f"no output has {quote(ban.word)}, but some have {quote(printed)}"
        )


def _by_own_path(match: Match, output: Input, path: str) -> DeadLine | None:
    """A check that spells out the file's name means it."""
    row, name = output.rows[match.row], path.rpartition("/")[2]
    start, end = (at - output.starts[match.row] for at in match.hit[:2])
    paths = re.finditer(rf"""[^\s'"]*{re.escape(name)}""", row) if name in row else ()
    is_inside = any(own.start() <= start < end <= own.end() for own in paths)
    texts = match.directive.parsed.fragments
    if not is_inside or not texts or any(name[name.rfind(".") :] in text for text in texts):
        return None
    cause = f"{quote(match.directive.pattern)} is met by the test's own path in the output"
    return DeadLine(match.directive.line, cause)


def _by_weaker(match: Match, output: Input, run: Checked, test: TestFile) -> DeadLine | None:
    """A check of an atomic that names no ordering has left that open on purpose."""
    check, row = match.directive, output.rows[match.row].strip()
    text = " ".join(check.parsed.fragments)
    if not (_FENCE.match(text) and _FENCE.match(row)) and not _ORDERED.search(text):
        return None
    triple = triple_of(run.command.producers, module_triple(test.text))
    if run.command.output_language == "text" or (
        row == "sync" and target_of(triple) is not POWERPC
    ):
        return None
    for strong, weak in _WEAKER:
        weaker = re.sub(strong, weak, row, count=1)
        other = Input(weaker, run.options)
        if weaker != row and other.find(check.parsed, {}, check.line, 0, len(other.text)):
            return DeadLine(check.line, f"{quote(check.pattern)} would also match {quote(weaker)}")
    return None


def _bans(matched: Matched, words: Collection[str], test: TestFile) -> Iterator[Ban]:
    checks = dict.fromkeys(guard.directive for guard in matched.guards if guard.directive.line)
    code = (line for number, line in enumerate(test.lines, 1) if checks and test.is_code(number))
    forbidden = [
        (check.line, word)
        for check in checks
        for text in check.parsed.fragments
        for word in _WORD.findall(text)
    ]
    in_input = {word for line in code for word in re.findall(r"[\w.]+", line)}
    for line, word in forbidden:
        # What the input holds may be forbidden because it should vanish.
        if word not in words and word not in in_input:
            known = (*in_input, *(other for _, other in forbidden))
            yield Ban(line, word, frozenset(own for own in known if _is_respelling(word, own)))


def _is_respelling(word: str, other: str) -> bool:
    """Not another number, nor another letter in a short word: that is another instruction."""
    if abs(len(word) - len(other)) > 6 or word in other or other in word:
        return False
    if re.findall(r"\d+", word) != re.findall(r"\d+", other):
        return False
    parts, others = (re.split(r"[._]", own.lower()) for own in (word, other))
    if "".join(parts) == "".join(others):
        return len(word) > 4
    if "." in word and len(others) == len(parts) + 1 and parts[0] == others[0]:
        return any(others[:at] + others[at + 1 :] == parts for at in range(1, len(parts)))
    if "." in word and re.sub(r"\.[bsuf](?=\d)", ".", word) == re.sub(r"\.b(?=\d)", ".", other):
        return True  # PTX has dropped many of its types.
    return len(word) >= _SHORTEST_MISSPELT and is_one_slip(word, other)
