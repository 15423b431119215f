"""A `-NOT` keeps its teeth: no edit gets round one, or leaves one unable to match."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import takewhile

from checkgen.code.tokens import Token, differences, text_of, tokens_of
from checkgen.filecheck.directives import Directive
from checkgen.filecheck.matching import Hit, Input
from checkgen.filecheck.options import FileCheckOptions
from checkgen.filecheck.pattern import MATCH_ANYTHING, Pattern
from checkgen.problems import Message
from checkgen.review.flags import Flag, Sort
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun
from checkgen.verify.placement import Placed, Placement, Versions
from checkgen.words import quote

_SHORTEST_WORD = 3
"""Shorter ones are registers and the like, which come and go."""


def violations(placement: Placement) -> Iterator[Message]:
    """Forbidden text between the matches, or in what an edit would newly cover."""
    for ban, cause, hit in placement.matched.mismatches:
        if ban and hit and cause == "forbidden":
            yield _violation(
                placement, ban._replace(line=ban.line and ban.line + placement.offset), hit
            )
    values = {guard.directive.line: guard.values for guard in placement.matched.guards}
    for ban, start, end in _old_spans(placement):
        line = ban.line - placement.offset
        if hit := placement.output.find_forbidden(
            ban.parsed, values.get(line, {}), line, start, end
        ):
            yield _violation(placement, ban, hit)
    for at, placed in enumerate(placement.all):
        if not (placed.edit and placed.hit and (placed.is_reworded or not placed.old)):
            continue
        implicit = ((ban, ban) for ban in _implicit_bans(placement))
        for ban, old_ban in (*_bans_beside(placement, at), *implicit):
            line = ban.line and ban.line - placement.offset
            start, end, _ = placed.hit
            hit = placement.output.find_forbidden(
                ban.parsed, values.get(line, {}), line, start, end
            )
            if hit and _is_new(ban, old_ban, placed):
                yield _violation(placement, ban, hit)


def _old_spans(placement: Placement) -> Iterator[tuple[Directive, int, int]]:
    """Where checks have moved: each ban, with the output between its old neighbours."""
    if not any(placed.edit and placed.edit.source for placed in placement.all):
        return
    by_old_line = {placed.old.line: placed for placed in placement.all if placed.old}
    above: Hit | None = None
    bans: list[Directive] = []
    for _, (check, hit, _, _) in sorted(by_old_line.items()):
        if check.suffix == "NOT":
            bans.append(check)
            continue
        hit = None if check.suffix == "DAG" else hit
        if above and hit:
            yield from ((ban, above.end, hit.start) for ban in bans)
        above, bans = hit, []


def _bans_beside(placement: Placement, at: int) -> Iterator[tuple[Directive, Directive]]:
    """Each with its old version. New checks do not part a check from the bans around it."""
    for side in (reversed(placement.all[:at]), placement.all[at + 1 :]):
        between = takewhile(lambda placed: placed.check.suffix == "NOT" or not placed.old, side)
        yield from ((p.check, p.old or p.check) for p in between if p.check.suffix == "NOT")


def _implicit_bans(placement: Placement) -> list[Directive]:
    return [
        Directive(0, "", "NOT", text.strip()) for text in placement.run.options.implicit_check_not
    ]


def _is_new(ban: Directive, old_ban: Directive, placed: Placed) -> bool:
    if not placed.old:
        return True
    return occurs(ban.pattern, placed.check.pattern) and not occurs(
        old_ban.pattern, placed.old.pattern
    )


def _violation(placement: Placement, ban: Directive, hit: Hit) -> Message:
    output, run_line = placement.output, placement.run.line
    row = output.row_at(hit.start)
    detail = (
        f"Line {row + 1} of the output of RUN line {run_line}: {output.rows[row].strip()[:200]}\n"
        "This looks like a regression. utc never edits a test to allow what it forbids."
    )
    old = next((p.old for p in placement.all if p.check.line == ban.line), None)
    cause = f"the output has {quote(ban.pattern)}, which is forbidden"
    return Message("error", cause, old.line if old else run_line, detail)


def disarmed(placement: Placement, versions: Versions) -> Iterator[tuple[Edit, Flag]]:
    """The bans on a spelling that an edit gives up, and that is no longer printed."""
    bans = [p.check for p in placement.all if p.check.suffix == "NOT" and not p.is_reworded]
    bans = [ban for ban in (*bans, *_implicit_bans(placement)) if ban.pattern]
    if not bans:
        return
    removed = _removed_checks(placement, versions)
    gone = {word: edit for edit, check in removed for word in words_in(tokens_of(check.parsed))}
    for ban in bans:
        words = (word for word in words_in(tokens_of(ban.parsed)) if word in gone)
        culprit = next((gone[word] for word in words if word not in placement.output.text), None)
        for edit, check in () if culprit else removed:
            if occurs(ban.pattern, check.pattern) and not _is_printed(
                ban.pattern, placement.output
            ):
                culprit = edit
                break
        if culprit:
            sort: Sort = "dead-not" if ban.line else "dead-implicit-not"
            yield culprit, Flag("weaker-checks", sort, ban.pattern)


def reworded_bans(placement: Placement, made: Container[tuple[str, str]]) -> Iterator[Message]:
    """A ban may only follow a change of words that the checks around it have `made` too."""
    for check, _, old, edit in placement.all:
        if old and edit and "NOT" in (old.suffix, check.suffix) and "@LINE" not in old.pattern:
            changes = differences(tokens_of(old.parsed), tokens_of(check.parsed))
            follows = all((text_of(was), text_of(now)) in made for _, was, now in changes)
            if old.suffix != check.suffix or not follows:
                yield Message("error", f"the ban on {quote(old.pattern)} would change", old.line)


def bans_on(
    words: Container[str], test: TestFile, runs: Sequence[CheckRun]
) -> tuple[list[tuple[int, str, str]], set[str]]:
    """The line and pattern of each ban on one of the words, and the words that checks expect."""
    checks = test.directives({prefix for run in runs for prefix in run.prefixes})
    for run in runs:
        checks += (
            Directive(run.line, "", "NOT", t) for t in run.filecheck_options.implicit_check_not
        )
    found = [
        (check, word)
        for check in checks
        for word in words_in(tokens_of(check.parsed))
        if word in words
    ]
    bans = [(check.line, check.pattern, word) for check, word in found if check.suffix == "NOT"]
    return bans, {word for check, word in found if check.suffix != "NOT"}


def words_in(tokens: Iterable[Token]) -> list[str]:
    """Those that are spelled out."""
    return [
        token.text
        for token in tokens
        if token.sort == "word" or (token.sort == "name" and token.text[0] == "@")
        if len(token.text) >= _SHORTEST_WORD and "{{" not in token.text
    ]


def _removed_checks(placement: Placement, versions: Versions) -> list[tuple[Edit, Directive]]:
    return [
        (edit, check)
        for edit in versions.edits
        for line in range(edit.line, edit.line + edit.replaced)
        if (check := placement.old.get(line)) and check.suffix != "NOT"
    ]


def occurs(pattern: str, text: str) -> bool:
    return _is_printed(pattern, Input(text, FileCheckOptions()))


def _is_printed(pattern: str, output: Input) -> bool:
    """Whether it matches anywhere, whatever its variables hold."""
    loose = Pattern.parse(pattern).respelled(
        lambda piece: piece.written if piece.kind == "regex" else MATCH_ANYTHING
    )
    return bool(output.find_forbidden(Pattern.parse(loose), {}, 0, 0, len(output.text)))
