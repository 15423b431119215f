"""The symbols into which clang hashes the test's path, or its inode, which even an update changes.

A hash gives way to a mark of the same alphabet, so that the symbol is still one, and a test's
`--replace-value-regex` still matches it.
"""

import re
from functools import partial
from typing import NamedTuple

from checkgen.testfile.file import TestFile


class _Hash(NamedTuple):
    before: str
    """What comes before it, as a regular expression."""
    pattern: str
    mark: str


KERNEL_MARK = "__omp_offloading_fdd4fdd4_fdd4fdd4_"
_HASHES = (
    _Hash("", "__omp_offloading_[0-9a-f]+_[0-9a-f]+_", KERNEL_MARK),
    # -funique-internal-linkage-names
    _Hash(r"__uniq(?:\.|_\$_)", "[0-9]+", "64981" * 6),
    # MSVC's anonymous namespaces
    _Hash(r"\?A0x", "[0-9A-F]+", "FDD6" * 6),
    # CUDA's and HIP's static symbols under -fgpu-rdc, if there is no -cuid
    _Hash(r"[._](?:static|intern)(?:\.|__)(?=[0-9a-f]{4})", "[0-9a-f]+_[0-9a-f]+", "fdd7" * 6),
)
PATTERNS = {each.mark: "{{" + each.pattern + "}}" for each in _HASHES}


def marked_names(text: str, test: TestFile) -> str:
    """A generated test that already holds a hash keeps it: its RUN line may have fixed the path."""

    def marked(mark: str, found: re.Match[str]) -> str:
        return found[0] if test.header and found[0] in test.text else found[1] + mark

    for before, pattern, mark in _HASHES:
        text = re.sub(f"({before}){pattern}", partial(marked, mark), text)
    return text
