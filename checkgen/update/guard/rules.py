"""The rules on options, hand-written checks, foreign lines and targets."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from checkgen.filecheck.directives import Directive
from checkgen.filecheck.pattern import MATCH_ANYTHING
from checkgen.problems import Message, Problem
from checkgen.testfile import header
from checkgen.testfile.file import TestFile
from checkgen.testfile.options import Setting
from checkgen.update.model import Job
from checkgen.update.regenerate import Regenerated

_BARE_COMMENTS = frozenset(marker + dot for marker in (";", "#", "//") for dot in ("", "."))
_WORD = re.compile(r"[A-Za-z_]{4,}")
_IR_VALUE = re.compile(r"%[-\w.]+")
_MOST_COMPARED = 2000


def option_messages(job: Job, new: Regenerated, given: Sequence[Setting]) -> Iterator[Message]:
    """What became of `--function` and its kin, which decide what is left stale."""
    options = job.options
    for flag, value in given:
        if flag in ("--function", "--functions") and flag not in (job.kind.flags or ()):
            yield Message("warning", f"{flag} does not apply to a test of kind {job.kind.name}")
        elif flag in ("--function", "--functions") and getattr(options, flag[2:]) != value:
            yield Message("warning", f"the header's {flag} overrides this one; edit the header")
    name = options.function
    if name and not options.include_generated_funcs and name not in dict(new.body.functions):
        # In the header, a misspelt name would stop all updates.
        recorded = f"--function {name}" in job.test.header
        cause = f"--function names `{name}`, which this test does not define"
        yield Message("warning" if recorded else "error", cause)


def replaced_by_hand(job: Job, regenerated: TestFile) -> Iterator[Message]:
    """A warning if checks go that say something which no generated line does."""
    was_generated = header.HEADER in job.test.text
    if was_generated and "-NOT" not in job.test.text and "-DAG" not in job.test.text:
        return
    old = job.test.directives(job.prefixes)
    new = regenerated.directives(job.prefixes) if old else []
    kept = Counter(each[1:] for each in new)
    gone: defaultdict[str, list[Directive]] = defaultdict(list)
    for directive in old:
        kept[directive[1:]] -= 1
        if kept[directive[1:]] < 0:
            gone[directive.suffix if directive.suffix in ("NOT", "DAG") else ""].append(directive)
    plain = gone.pop("", [])
    if plain and not was_generated:
        gone[""] = _beyond_the_bodies(plain[:_MOST_COMPARED], new, job)
    for suffix, directives in gone.items():
        if directives:
            lines = f"line{'s' * (len(directives) > 1)}"
            what = f"-{suffix} {lines}" if suffix else f"{lines} on text outside the functions"
            quoted = [f"line {each.line}: {each.pattern}" for each in directives[:10]]
            advice = "To keep such checks, move them to a RUN line that utc does not own."
            cause = f"generated checks replace {len(directives)} hand-written {what}"
            yield Message("warning", cause, directives[0].line, "\n".join([*quoted, advice]))


def _beyond_the_bodies(old: list[Directive], new: list[Directive], job: Job) -> list[Directive]:
    """The checks whose plain words are in some output, but in none of the new checks."""
    checked = {word for each in new for word in _WORD.findall(each.pattern)}
    printed = {word for run in job.runs for word in _WORD.findall(run.output)}
    lost = "\n".join(printed - checked)
    kept = "\n".join(checked).lower()
    words = {
        e: _WORD.findall(_IR_VALUE.sub(" ", e.parsed.masked)) for e in old if e.suffix != "LABEL"
    }
    return [e for e in words if any(word in lost and word.lower() not in kept for word in words[e])]


def require_source_kept(job: Job, new_text: str) -> None:
    """Refuse if anything but own checks, notes, bare comments and white space has changed."""
    if job.options.unique or job.options.sort:
        return  # These options ask for tests to be dropped and moved.
    owned = "|".join(map(re.escape, job.prefixes)) or "(?!)"
    notes = "|".join(map(re.escape, (header.HEADER, header.ADOPTED, header.TRAILER)))
    check, stub = rf"(?:{owned})(?:-[A-Z]+|-COUNT-\d+)?:", rf"\S+: {re.escape(MATCH_ANYTHING)}"
    generated = re.compile(rf"\n[ \t]*(?:;+|#+|//+)[ \t]*(?:{check}|{stub}|{notes}).*")
    old, new = (_words(generated.sub("", f"\n{text}")) for text in (job.test.text, new_text))
    if old != new:
        word = next((a for a, b in zip(old, new, strict=False) if a != b), "the end")
        raise Problem(
            f"internal error: the update would change source that utc does not own, near `{word}`",
            detail="The file is untouched. Please report this, with the file.",
        )


def _words(text: str) -> list[str]:
    return [word for word in text.split() if word not in _BARE_COMMENTS]
