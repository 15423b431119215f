"""Find the comments that are meant as checks, but that FileCheck never reads."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from checkgen.filecheck.directives import SUFFIXES
from checkgen.filecheck.pattern import MATCH_ANYTHING
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import Step
from checkgen.words import quote

_COMMENT = re.compile(
    r"(?:\s*(?:[;#@!]+|//+)\s*|[^;#/\"]*+;?\s*+(?<=\s)(?:;|#|//) (?=[A-Z][A-Z\d]))"
    r"(?P<name>[A-Za-z][\w-]*)(?:\{\w+\})?(?P<colon>:(?!:))?(?P<rest>.*)"
)
"""On a line of its own or, in capitals, after code."""
_NAME = re.compile(rf"(.+?)(-(?:{'|'.join(SUFFIXES)}|COUNT-\d+))?")
_REMARK = re.compile(
    r"TODO|FIXME|XXX|(?:^|[-_])(?:COM|NOTES?|NB|HACK|BUG|RUN|REQUIRES|UNSUPPORTED|XFAIL|(?:RE)?DEFINE"
    r"|UTC_ARGS|ALLOW_RETRIES|SPDX-.*|PR\d+)$",
    re.I,
)
_FUNCTION_WORDS = re.compile(
    r"\b(?:the|an?|is|are|was|be|that|this|these|there|should|must|will|can|cannot|has|have|does|"
    r"doesn|don|we|it|of|for|with|when|which|because|but|only|here|below|above|lines|uses)\b(?![-.=]\w)",
    re.I,
)
_CODE = re.compile(r"\{\{|\[\[|[%@$!#]\w| = |\w[.(_]\w|\w\d+,")
_SUBSTITUTION = re.compile(r"%\{[^}]*\}|%\w+(?:-\w+)*")


class DeadLine(NamedTuple):
    line: int
    cause: str
    prefix: str = ""
    """The prefix that a RUN line would have to name, if that would revive it."""


class _Comment(NamedTuple):
    line: int
    name: str
    prefix: str
    suffix: str
    has_colon: bool
    rest: str

    @property
    def is_prose(self) -> bool:
        if "{{" in self.rest or "[[" in self.rest:
            return False
        return len(_FUNCTION_WORDS.findall(self.rest)) > len(_CODE.findall(self.rest)) // 2


class _Readers(NamedTuple):
    """What a test's RUN lines say about its checks."""

    prefixes: frozenset[str]
    possible: re.Pattern[str]
    """The prefixes that a substitution, or a program other than FileCheck, may be reading."""


def has_hidden_commands(steps: Sequence[Step], config: str) -> bool:
    """Whether a word may stand for a whole pipeline. `config` is the text that would define it."""
    programs = {stage.args[0] for step in steps for stage in step.stages if not stage.is_filecheck}
    definitions = (
        rf"""["']{re.escape(name)}["']\s*,[^\n]*\n?[^\n]*(?:\||%s)""" for name in programs
    )
    is_defined = any(re.search(definition, config) for definition in definitions)
    return is_defined or any(re.fullmatch(r"[A-Z][A-Z\d_]+", name) for name in programs)


def find_dead(test: TestFile, steps: Sequence[Step], is_hidden: bool = False) -> Iterator[DeadLine]:
    """A file without RUN lines has none, since it is another test's input.

    If FileCheck `is_hidden`, any prefix may be read.
    """
    if not steps:
        return
    readers = _readers(test, steps)
    if is_hidden:
        readers = _Readers(readers.prefixes | {"CHECK"}, re.compile(".*"))
    live = {check.line for check in test.directives(readers.prefixes)}
    skipped = live | {lit_line.line for lit_line in test.lit_lines} | test.string_lines
    comments = [comment for comment in _comments(test) if comment.line not in skipped]
    as_checks = Counter(
        comment.prefix for comment in comments if comment.has_colon and not comment.is_prose
    )
    with_suffix = {comment.prefix for comment in comments if comment.has_colon and comment.suffix}
    for comment in comments:
        among_checks = comment.line - 1 in live or comment.line + 1 in live
        if comment.prefix in readers.prefixes:
            if comment.has_colon and f"{comment.name}{{" in test.lines[comment.line - 1]:
                yield DeadLine(
                    comment.line, "the only modifier that FileCheck knows is `{LITERAL}`"
                )
            elif _lacks_colon(comment, among_checks):
                cause = f"{quote(comment.name)} has no colon right after it"
                yield DeadLine(comment.line, f"{cause}; write {quote(comment.name + ':')}")
        elif comment.has_colon and not readers.possible.fullmatch(comment.prefix):
            is_certain = comment.prefix in with_suffix or comment.prefix.startswith("CHECK")
            is_kin = any(_stem(comment.prefix) == _stem(prefix) for prefix in readers.prefixes)
            is_near = among_checks or _is_one_comment_away(test, comment.line, live)
            has_company = is_near or is_kin or as_checks[comment.prefix] > 2
            is_remark = comment.is_prose or test.lines[comment.line - 1].lstrip().startswith("///")
            is_likely = has_company and not is_remark
            yield from _unread(comment, readers.prefixes, is_certain, is_likely)


def _is_one_comment_away(test: TestFile, line: int, live: Collection[int]) -> bool:
    return any(line + step in test.comment_lines and line + 2 * step in live for step in (-1, 1))


def _stem(prefix: str) -> str:
    return re.split(r"[-_\d]", prefix)[0]


def _comments(test: TestFile) -> Iterator[_Comment]:
    for number, line in enumerate(test.lines, 1):
        found = _COMMENT.match(line)
        if not found or _REMARK.search(found["name"]) or found["rest"].strip() == MATCH_ANYTHING:
            continue
        name = _NAME.fullmatch(found["name"])
        # A RUN line that was switched off is no check, and neither is code such as `@name:`.
        is_command = "FileCheck" in line or " %s" in line
        if name and not is_command and not _REMARK.search(name[1]):
            parts = name[0], name[1], name[2] or "", bool(found["colon"]), found["rest"]
            yield _Comment(number, *parts)


def _readers(test: TestFile, steps: Sequence[Step]) -> _Readers:
    named: set[str] = set()
    # Any word of a RUN line may reach FileCheck, by `sed` or through a script.
    possible = set(
        re.findall(r"\b[A-Z][\w-]+", " ".join(lit_line.rest for lit_line in test.lit_lines))
    )
    patterns = [re.escape(word) for word in possible]
    for stage in (stage for step in steps for stage in step.stages):
        lists = stage.values("check-prefix", "check-prefixes")
        if stage.is_filecheck or lists:
            named.update(p for listed in lists or ["CHECK"] for p in listed.split(",") if p)
        hidden = any(word[:1] == "%" and "check" in word.lower() for word in stage.args)
        wrapped = not stage.is_filecheck and any("filecheck" in w.lower() for w in stage.args)
        unknown_options = stage.is_filecheck and any(word[:1] == "%" for word in stage.args)
        if hidden or wrapped or unknown_options:
            patterns.append(".*")
    patterns += (".*".join(map(re.escape, _SUBSTITUTION.split(p))) for p in named if "%" in p)
    known = frozenset(prefix for prefix in named if "%" not in prefix)
    return _Readers(known, re.compile("|".join(patterns) or "(?!)"))


def _lacks_colon(comment: _Comment, among_checks: bool) -> bool:
    rest = comment.rest
    if comment.has_colon or rest[:1] in (",", "/", "'", ".", "(", "="):
        return False
    if rest.lstrip().startswith((":", ";")):
        return True
    if comment.suffix:
        return not comment.is_prose
    looks_like_code = bool(_CODE.search(rest)) and (among_checks or "{{" in rest or "[[" in rest)
    is_usual = comment.prefix.startswith("CHECK") and (
        among_checks or not rest.strip()[:1].isupper()
    )
    return bool(rest.strip()) and not comment.is_prose and (looks_like_code or is_usual)


def _unread(
    comment: _Comment, prefixes: Collection[str], is_certain: bool, is_likely: bool
) -> Iterator[DeadLine]:
    """For a directive that FileCheck does not know. The flags say if it is a check at all."""
    name, line = comment.name, comment.line
    is_capitals = sum(map(str.isupper, name)) > sum(map(str.islower, name))
    if meant := _misspelt_directive(name, prefixes):
        yield DeadLine(line, f"{quote(name)} is no directive; write {quote(meant)}", name)
    elif not is_capitals and not comment.suffix:
        return
    elif meant := _misspelt_prefix(comment.prefix, prefixes):
        if is_certain or not comment.is_prose:
            cause = f"no RUN line names the prefix {quote(comment.prefix)}"
            yield DeadLine(line, f"{cause}; is {quote(meant)} meant?", comment.prefix)
    elif is_certain or is_likely:
        cause = f"no RUN line names the prefix {quote(comment.prefix)}"
        yield DeadLine(line, cause if prefixes else "no RUN line calls FileCheck", comment.prefix)


def _misspelt_directive(name: str, prefixes: Collection[str]) -> str:
    for prefix in sorted(prefixes, key=len, reverse=True):
        if name.startswith(prefix) and (written := name[len(prefix) :].strip("-_").upper()):
            if count := re.fullmatch(r"COUNT[-_]?(\d*)", written):
                return f"{prefix}-COUNT-{count[1] or 'n'}"
            shuffled = [suffix for suffix in SUFFIXES if sorted(suffix) == sorted(written)]
            if close := shuffled or get_close_matches(written, SUFFIXES, 1, 0.75):
                return f"{prefix}-{close[0]}"
    return ""


def _misspelt_prefix(written: str, prefixes: Collection[str]) -> str:
    plain = {prefix.upper().replace("_", "-"): prefix for prefix in sorted(prefixes)}
    written = written.upper().replace("_", "-")
    shuffled = [spelling for spelling in plain if sorted(spelling) == sorted(written)]
    close = shuffled or get_close_matches(written, plain, 1, 0.8)
    # `GFX8` beside `GFX9` is a prefix that lost its RUN line, not a slip of the finger.
    is_other = close and re.findall(r"\d+", close[0]) != re.findall(r"\d+", written)
    return plain[close[0]] if close and not is_other else ""
