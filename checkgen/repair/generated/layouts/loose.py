"""Tell the checks outside functions that an update replaces from those written by hand."""

from collections.abc import Collection

from checkgen.filecheck.directives import parse_check_line
from checkgen.testfile.attribution import by_spelling, is_module_level, label_name


class LooseChecks:
    """Follows the lines outside functions, in order. Its attributes describe the last check."""

    def __init__(self, marker: str, functions: Collection[str]) -> None:
        self._marker = marker
        self._functions = by_spelling(functions)
        self.generated = False
        """Whether it is part of a globals section."""
        self.about_module = False
        """Whether it is about a declaration, a global or the like."""
        self.function = ""
        """Which of the given functions the label above it names, if any."""

    def see_other(self, line: str) -> None:
        """Take note of a line that is not an own check."""
        text = line.strip()
        self.generated = text == f"{self._marker}."
        if text and not text.startswith(self._marker):
            self.function, self.about_module = "", False

    def see_check(self, line: str) -> None:
        if self.generated or "-NEXT:" in line or "-SAME:" in line:
            return
        _, suffix, pattern = parse_check_line(line) or ("", "", "")
        self.about_module = is_module_level(pattern)
        if self.about_module:
            self.function = ""
        elif self._functions and (suffix == "LABEL" or pattern.startswith(("define", "@"))):
            self.function = self._functions.get(label_name(pattern), "")
