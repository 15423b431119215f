"""What a target must supply, and the pieces that several have in common."""

import re
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from checkgen.code.atomic import Role, Synchronisation
from checkgen.code.control import Branches
from checkgen.testfile.options import Options
from checkgen.testfile.releases import Release

# Pieces of what is skipped after the function's label. Each matches whole lines, or nothing.
LOCAL_ALIAS = r"(?:\.L.*\$local:\n)?(?:[ \t]*\.type[ \t]+\.L.*\$local,[@%]function\n)?"
BEGIN_LABEL = r"(?:\.?Lfunc_begin.*\n)?"
STARTPROC = r"(?:[ \t]*\.cfi_startproc\n)?"
TO_FIRST_BLOCK = r"(?:(?:[^:\n]*\n)*?(?=##?[ \t]))?"

# The first line that is no longer checked.
END_LABEL = r"\.Lfunc_end\d+:"
END_COMMENT = r"[ \t]*(?:[;@#]+|//) -- End function"
END_COMMENT_OR_ENDPROC = rf"(?:[ \t]*\.cfi_endproc\n)?{END_COMMENT}"
ANY_END = (
    r"(?:\.?L|\$|L\.\.|L#)func_end\d+:|.*-- End function"
    r"|[ \t]*\.(?:cfi_endproc|seh_endproc|fnend|size)\b"
    r"|[ \t]*\.(?:globl|def|comm|zerofill|section|subsections_via_symbols)\b"
)

NUMBER = r"\d{1,3}"
LETTER_AND_NUMBER = rf"(?<![\w$.])(?:f?[astxrl]|[fvb]|[vf]r){NUMBER}"
"""Registers as RISC-V and its like spell them."""


class Bounds(NamedTuple):
    """Where a function's checked lines start and end."""

    skip: str = ""
    end: str = END_LABEL
    tail: Literal["trim", "one", "keep"] = "trim"
    """What happens to the empty lines at a function's end."""
    shape: Literal["label", "ptx", "spirv"] = "label"


FROM_FIRST_BLOCK = Bounds(LOCAL_ALIAS + BEGIN_LABEL + TO_FIRST_BLOCK)


class Target(NamedTuple):
    name: str
    """That of its back end, as in lit's `x86-registered-target`."""
    architectures: tuple[str, ...]
    """How its triples start."""
    bounds: Bounds = Bounds(LOCAL_ALIAS + BEGIN_LABEL + STARTPROC, ANY_END)
    other_bounds: Mapping[str, Bounds] = {}
    """For the triples that start so."""
    registers: str = (
        rf"%[a-z]{{1,3}}\d{{0,2}}[dwb]?(?!\()|(?<=\b[wx]){NUMBER}|(?<![\w$.])[rvsat]{NUMBER}"
    )
    """A letter that sets an operation's width stays outside: `w0` for `x0` is a real change."""
    bare_registers: Callable[[str], list[tuple[int, int]]] = lambda instruction: []
    """Where an instruction has registers that only their position tells from numbers."""
    virtual_registers: str = ""
    atomics: Mapping[Role, str] = {}
    """Each pattern must reach the end of the mnemonic."""
    synchronisation: Synchronisation = Synchronisation()
    branches: Branches = Branches()
    scrub: Callable[[str, Options, Release], str] = lambda body, options, release: body
    """Takes the noise out of a function's assembly."""
    loosen: Callable[[str], str] = lambda body: ""
    """A form of a body that may serve two RUN lines which differ."""


def without_first_kill(body: str, options: Options, release: Release) -> str:
    return re.sub(r"\A *#+ +kill:.*\n", "", body)
