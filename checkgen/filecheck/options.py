"""FileCheck's options, as far as they decide what matches."""

import re
from typing import NamedTuple

from checkgen.filecheck.posix import from_python

_BLANKS = re.compile(r"[ \t]{2,}|\t")


def single_blanks(text: str) -> str:
    return _BLANKS.sub(" ", text)


class FileCheckOptions(NamedTuple):
    """Each has the name of its option."""

    strict_whitespace: bool = False
    match_full_lines: bool = False
    ignore_case: bool = False
    enable_var_scope: bool = False
    allow_deprecated_dag_overlap: bool = False
    allow_empty: bool = False
    implicit_check_not: tuple[str, ...] = ()
    comment_prefixes: tuple[str, ...] = ("COM", "RUN")
    definitions: tuple[str, ...] = ()
    """The values of `-D`."""
    python_regexes: bool = False
    """No option: it holds for the Python `filecheck`."""

    def regex(self, written: str) -> str:
        """In POSIX's syntax."""
        return from_python(written) if self.python_regexes else written

    @property
    def keeps_blanks(self) -> bool:
        """Whether the blanks around a pattern are part of it."""
        return self.strict_whitespace and self.match_full_lines

    def canonical(self, text: str) -> str:
        return text if self.strict_whitespace else single_blanks(text)
