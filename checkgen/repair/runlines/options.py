"""What a tool's complaint about its command line supports."""

import re
from collections.abc import Iterator, Sequence

from checkgen.align import is_one_slip
from checkgen.review.results import RUN_LINES
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import Step
from checkgen.testfile.usage_errors import least_ptx_version, usage_errors

_PASSED_ON = r"(?:-mllvm|-Xclang|-Xlinker|-Xassembler)"
_VALUE = r"""(?:=(?:"[^"]*"|'[^']*'|[^\s"']*)| +\w[\w,+-]*)?"""
_SUGGESTION = re.compile(r"(?i)did you mean '-+([\w-]+)")
_OF_PTX = re.compile(r"\bsm_\d|ptx\d")


def corrections(test: TestFile, step: Step, words: Sequence[str], printed: str) -> list[Edit]:
    """For the RUN line of a step, one of whose programs has these arguments and printed that."""
    lines = list(range(step.line, step.last_line + 1))
    definitions = [own.line for own in test.lit_lines if own.keyword.endswith("DEFINE:")]
    # A branch that is not taken here would fail alike where it is.
    telling = [word for word in words if _OF_PTX.search(word)]
    branches = (own for own in test.lit_lines if "%if" in own.rest and own.line not in lines)
    alike = [own.line for own in branches if all(word in own.rest for word in telling)]
    for old, new in _substitutions(words, printed):
        for numbers in (lines, definitions):
            edited = {n: re.sub(old, new, test.lines[n - 1]) for n in (*numbers, *alike)}
            changed = {n: text for n, text in edited.items() if text != test.lines[n - 1]}
            if changed.keys() & numbers:
                return [Edit(n, 1, (text,), RUN_LINES) for n, text in changed.items()]
    return []


def _substitutions(words: Sequence[str], printed: str) -> Iterator[tuple[str, str]]:
    if version := least_ptx_version(printed):
        yield r"(?<![\w-])(\+?ptx)\d+\b", rf"\g<1>{version}"
    for error in usage_errors(printed, words):
        is_gone = error.sort in ("unknown option", "unsupported option") and not error.is_warning
        name = error.option.partition("=")[0]
        # Where the complaint is about a part of its value, the option itself is still there.
        if is_gone and name.strip("-") == error.named.partition("=")[0].strip("-"):
            meant = _SUGGESTION.search(printed)
            if meant and is_one_slip(name.strip("-"), meant[1]):
                yield rf"(?<=-){re.escape(name.strip('-'))}(?![\w-])", meant[1]
            yield rf"(?: +{_PASSED_ON})? +{re.escape(name)}{_VALUE}(?=[\s\\]|$)", ""
