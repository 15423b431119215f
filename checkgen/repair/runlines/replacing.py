"""`--replace OLD NEW`."""

import re
from collections.abc import Iterable, Iterator

from checkgen.review.results import REPLACED
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile


def replacements(test: TestFile, prefixes: Iterable[str], old: str, new: str) -> Iterator[Edit]:
    """In RUN lines and input, but not in checks or other comments.

    `old` is plain text, matched by whole words. A blank in it stands for any run of blanks.
    """
    words = r"[ \t]+".join(map(re.escape, old.split()))
    # Where nothing takes its place, a blank goes with it.
    pattern = re.compile(rf"({' ?' * (not new)})(?<!{_joins(old[0])}){words}(?!{_joins(old[-1])})")
    for_lit = {own.line for own in test.lit_lines}
    checks = {check.line: check for check in test.directives(prefixes)}
    for number, line in enumerate(test.lines, 1):
        if test.is_comment(number) and number not in for_lit:
            continue
        end = checks[number].spans(line).name.start if number in checks else len(line)
        if (text := pattern.sub(lambda _: new, line[:end]) + line[end:]) != line:
            yield Edit(number, 1, (*text.split("\n"),) if text.strip() else (), REPLACED)


def _joins(letter: str) -> str:
    """What would make it part of a longer word or option."""
    return r"[\w-]" if letter.isalnum() or letter in "_-" else r"(?!)"
