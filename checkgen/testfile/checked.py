"""One FileCheck run with what it read."""

from collections.abc import Callable, Container
from typing import NamedTuple

from checkgen.filecheck.directives import Directive, parse_directives
from checkgen.filecheck.options import FileCheckOptions
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun, filecheck_options, is_test_file, names_part


class Checked(NamedTuple):
    command: CheckRun
    output: str
    options: FileCheckOptions = FileCheckOptions()
    lines: Container[int] | None = None
    """The lines of the test that it reads, if those are one `split-file` part."""
    first_line: int = 1
    """The line that FileCheck calls 1."""

    @property
    def line(self) -> int:
        return self.command.line

    @property
    def prefixes(self) -> tuple[str, ...]:
        return self.command.prefixes

    def reading(self, test: TestFile) -> "Checked":
        """The same run, with this version of the test for its checks."""
        if is_test_file(self.command.check_file):
            return self
        part = next(p for p in test.parts[1:] if names_part(self.command.check_file, p.name))
        first = 1 if "--leading-lines" in test.text else part.line + 1
        return self._replace(lines=range(part.line + 1, part.end + 1), first_line=first)

    def directives(self, test: TestFile) -> list[Directive]:
        """With the line numbers of the whole file."""
        lines = self.reading(test).lines
        found = parse_directives(test.text, self.prefixes, self.options)
        return [directive for directive in found if lines is None or directive.line in lines]


def checked(
    run: CheckRun,
    output: str,
    test: TestFile,
    real: Callable[[str], str] = str,
    environment: str = "",
) -> Checked:
    """`real` puts real paths into a word, and `environment` is the value of `FILECHECK_OPTS`."""
    stage = run.filecheck._replace(args=tuple(map(real, run.filecheck.args)))
    return Checked(run, output, filecheck_options(stage, environment)).reading(test)
