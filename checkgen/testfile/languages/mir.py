"""Machine IR: a YAML document for each function, after an optional one with IR."""

import re
from collections.abc import Iterator, Sequence

from checkgen.testfile.languages.base import Language, SourceFunction
from checkgen.testfile.languages.ir import unquote

BLOCK_LABEL = re.compile(r" *bb\.\d+.*:$")
_NAME = re.compile(r" *name: +(\S.*)")


def yaml_documents(lines: Sequence[str]) -> Iterator[range]:
    """The indices of each document's lines, with its `---` and its `...`."""
    start = None
    for index, line in enumerate(lines):
        mark = line.strip()
        opens = line.startswith("---") or mark == "---"
        if start is not None and (opens or mark == "..."):
            yield range(start, index if opens else index + 1)
            start = None
        if opens:
            start = index
    if start is not None:
        yield range(start, len(lines))


def _functions(lines: Sequence[str]) -> list[SourceFunction]:
    functions = []
    for document in yaml_documents(lines):
        is_ir = "|" in lines[document.start]
        for index in () if is_ir else document:
            if named := _NAME.match(lines[index]):
                name = unquote(named[1].split(" #")[0].strip())
                functions.append(SourceFunction(name, document.start + 1, index + 1, document.stop))
                break
    return functions


MIR = Language("mir", ("#", ";"), _functions)
