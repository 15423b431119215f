"""Where a function's checked lines start and end in each target's assembly."""

from typing import Literal, NamedTuple

# Pieces of what is skipped after the function's label. Each matches whole lines, or nothing.
_LOCAL = r"(?:\.L.*\$local:\n)?(?:[ \t]*\.type[ \t]+\.L.*\$local,[@%]function\n)?"
_BEGIN = r"(?:\.?Lfunc_begin.*\n)?"
_STARTPROC = r"(?:[ \t]*\.cfi_startproc\n)?"
_TO_FIRST_BLOCK = r"(?:(?:[^:\n]*\n)*?(?=##?[ \t]))?"
_X86_UNWIND = r"(?:[ \t]*\.(?:cfi_startproc|cfi_personality|cfi_lsda|seh_proc|seh_handler)\b.*\n)*"
_MIPS_FRAME = r"[ \t]+\.(?:frame|f?mask|set).*\n"

# The first line that is no longer checked.
_END_LABEL = r"\.Lfunc_end\d+:"
_OLD_END_LABEL = r"(?:\.L|\$)func_end\d+:"
_END_COMMENT = r"[ \t]*(?:[;@#]+|//) -- End function"
_END_COMMENT_OR_ENDPROC = rf"(?:[ \t]*\.cfi_endproc\n)?{_END_COMMENT}"
_X86_END = (
    r"[ \t]*(?:\.(?:cfi_endproc|globl|comm|section|subsection)|#+ -- End function)"
    r"|[^:\n]+:\n\s*\.size"
)
ANY_END = (
    r"(?:\.?L|\$|L\.\.|L#)func_end\d+:|.*-- End function"
    r"|[ \t]*\.(?:cfi_endproc|seh_endproc|fnend|size)\b"
    r"|[ \t]*\.(?:globl|def|comm|zerofill|section|subsections_via_symbols)\b"
)


class Family(NamedTuple):
    triples: tuple[str, ...]
    skip: str = ""
    end: str = _END_LABEL
    tail: Literal["trim", "one", "keep"] = "trim"
    """What happens to the empty lines at a function's end."""
    shape: Literal["label", "ptx", "spirv"] = "label"
    rewrites: Literal["", "x86", "powerpc"] = ""
    drops_first_kill: bool = False


def _arm(*triples: str, skip: str = "", end: str, tail: Literal["trim", "one", "keep"]) -> Family:
    return Family(triples, skip, end, tail, drops_first_kill=True)


OTHER = Family((), _LOCAL + _BEGIN + _STARTPROC, ANY_END)
"""For a triple that the table lacks."""

FAMILIES = (
    Family(
        ("x86", "i386", "i486", "i586", "i686", "amd64"),
        _BEGIN + _LOCAL + _X86_UNWIND,
        _X86_END,
        rewrites="x86",
        drops_first_kill=True,
    ),
    _arm(
        "aarch64",
        "arm64",
        skip=_STARTPROC,
        end=r"[ \t]*(?:\.Lfunc_end\d+|// -- End function)",
        tail="trim",
    ),
    _arm(
        *(
            f"{arch}-apple-{os}"
            for arch in ("aarch64", "arm64")
            for os in ("darwin", "ios", "macosx")
        ),
        "arm64_32",
        "arm64e-",
        skip=r"(?:[ \t]*\.cfi_startproc\s*)?",
        end=_END_COMMENT_OR_ENDPROC,
        tail="keep",
    ),
    _arm("arm", "thumb", skip=_LOCAL + r"(?:[ \t]*\.fnstart\n)?", end=_END_LABEL, tail="keep"),
    _arm(
        "armv7-apple-ios",
        "thumbv7-apple-ios",
        "armv7-apple-darwin",
        "armv7k-apple-watchos",
        "thumbv7k-apple-watchos",
        end=_END_COMMENT,
        tail="keep",
    ),
    _arm("thumbv7-apple-darwin", end=_END_COMMENT, tail="one"),
    _arm("thumbv7s-apple-darwin", end=r"[ \t]*\.data_region\n", tail="one"),
    _arm(
        "thumb-macho",
        "thumbv5-macho",
        "thumbv7em-apple-none-macho",
        skip=r"(?:[ \t]*\.cfi_startproc\n[ \t]*)?",
        end=r"[ \t]*\.cfi_endproc\n",
        tail="one",
    ),
    Family(("amdgcn", "amdgpu", "r600"), end=r"[ \t]*(?:\.Lfunc_end\d+:|\.section)"),
    Family(("avr", "hexagon", "xtensa"), tail="one"),
    Family(("bpf",), r"(?:[ \t]*\.(?:cfi_startproc|seh_proc.*)\n)?"),
    Family(("csky",), _BEGIN + _TO_FIRST_BLOCK, drops_first_kill=True),
    Family(("lanai",), _STARTPROC),
    Family(("loongarch",), _BEGIN + _TO_FIRST_BLOCK),
    Family(("m68k",), _LOCAL),
    Family(
        ("mips",),
        rf"(?:(?:(?:\.?Ltmp.*|[^:\n]*)\n)*?(?:{_MIPS_FRAME})+)?",
        r"(?:[ \t]+\.set.*\n)*[ \t]+\.end\b",
        "one",
    ),
    Family(("msp430",), end=_OLD_END_LABEL, tail="one"),
    Family(("nvptx",), end=_END_COMMENT, shape="ptx"),
    Family(
        ("powerpc", "ppc"),
        r"(?:(?:[^#\n]*\n)*(?=.*# ))?",
        r"(?:[ \t]*\.(?:long|quad|v?byte)[ \t].*\n)*(?:\.Lfunc_end|L\.\.(?!BB|tmp)\S*?)\d+:",
        "one",
        rewrites="powerpc",
    ),
    Family(("riscv", "ve"), _LOCAL + _BEGIN + _TO_FIRST_BLOCK),
    Family(("riscv32-apple-none-macho",), _STARTPROC, _END_COMMENT_OR_ENDPROC),
    Family(("s390x", "systemz"), _STARTPROC, tail="one"),
    Family(("sparc",)),
    Family(("spirv",), shape="spirv"),
    Family(("wasm",), end=r"[ \t]*(?:end_function|\.Lfunc_end\d+:)"),
)


def family_of(triple: str) -> Family:
    """The family with the longest entry that the triple starts with."""
    matches = (
        (len(entry), family)
        for family in FAMILIES
        for entry in family.triples
        if triple.startswith(entry)
    )
    return max(matches, key=lambda match: match[0], default=(0, OTHER))[1]


def effective_triple(triple: str, march: str) -> str:
    """As in llc, `-march` replaces the triple's architecture."""
    architecture, *rest = triple.split("-")
    if not march or family_of(march) is family_of(architecture):
        return triple
    return "-".join([march, *rest])
