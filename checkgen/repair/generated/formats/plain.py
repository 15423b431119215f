"""Checks for output that has no functions: a diagnostic, or any other text."""

import re
from collections.abc import Sequence

from checkgen.filecheck.spelling import escape_openers, without_addresses
from checkgen.repair.generated.formats import scrub, unstable
from checkgen.repair.generated.model import Function, OutputFormat, Run, Site

# A parse error comes wrapped in another, with the tool's name and a location between the two.
_DIAGNOSTIC = re.compile(
    r"(?:\berror: \S+: \S+:\S+:\d+: )?"
    r"((?:LLVM ERROR|\b(?:fatal )?error|\bwarning): .*|Assertion .* failed.*)"
)
_STACK_DUMP = re.compile(r"^(?:PLEASE submit a bug report|Stack dump[: ])", re.M)


class PlainText(OutputFormat):
    """Every line of the output, in order."""

    whole_file = True
    long_numbers_vary = True
    """Whether a long hexadecimal number is an address of the tool's, and no value of the test's."""

    def cut(self, run: Run, known_names: Sequence[str]) -> list[Function]:
        text = unstable.marked_as_text(escape_openers(self._relevant(run.output)), run)
        text = without_addresses(text, any_long_number=self.long_numbers_vary)
        body = scrub.strip_line_ends(
            scrub.normalise_blanks(scrub.apply_filters(text, self.job.options.filters))
        )
        return [Function("", body.strip("\n"))] if body.strip() else []

    def _relevant(self, output: str) -> str:
        return output

    def _is_unbroken(self) -> bool:
        return not self.job.options.filtered

    def block(
        self, function: Function, prefix: str, visible: Sequence[str], site: Site, tight: bool
    ) -> list[str]:
        checks, adjacent = [], False
        for line in scrub.body_lines(function.body):
            if line:
                checks.append(f"{site.marker} {prefix}{'-NEXT' * adjacent}: {line}")
            adjacent = bool(line) and self._is_unbroken()
        return checks


class Listing(PlainText):
    """Machine code, or the dump of an object file."""

    long_numbers_vary = False


class Diagnostics(PlainText):
    """What a tool that is expected to fail says, less its name, locations and stack dump."""

    def _relevant(self, output: str) -> str:
        said = _STACK_DUMP.split(output, maxsplit=1)[0]
        return "\n".join(_DIAGNOSTIC.findall(said)) or said

    def _is_unbroken(self) -> bool:
        return False
