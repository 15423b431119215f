"""Tell the checks outside functions that an update replaces from those written by hand."""

from collections.abc import Collection

from checkgen.attribution import is_module_level, label_name, symbol_spellings
from checkgen.directives import parse_check_line


class LooseChecks:
    """Follows the lines outside functions, in order."""

    def __init__(self, marker: str, functions: Collection[str]) -> None:
        self._divider = f"{marker}."
        self._functions = {each for name in functions for each in (name, *symbol_spellings(name))}
        self._in_section = False
        self._about_module = False
        self._about_function = False

    def see_other(self, line: str) -> None:
        """Take note of a line that is not an own check."""
        text = line.strip()
        self._in_section = text == self._divider
        if text and not text.startswith(self._divider[:-1]):
            self._about_function = self._about_module = False

    def see_check(self, line: str) -> None:
        _, suffix, pattern = parse_check_line(line) or ("", "", "")
        if suffix not in ("NEXT", "SAME"):
            self._about_module = is_module_level(pattern)
            if self._about_module:
                self._about_function = False
            elif suffix == "LABEL" or pattern.startswith(("define", "@")):
                self._about_function = label_name(pattern) in self._functions

    @property
    def generated(self) -> bool:
        """Whether the last check is part of a globals section."""
        return self._in_section

    @property
    def about_function(self) -> bool:
        """Whether the last check is led by the label of a function that gets new checks."""
        return self._about_function

    @property
    def about_module(self) -> bool:
        """Whether the last check is about a declaration, a global or the like."""
        return self._about_module
