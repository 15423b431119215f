"""Spell a tool's output as a pattern that holds on every run, for every sort of check.

What depends on the run first gives way to a mark, which nothing escapes or scrubs. `spelled` turns
the marks into patterns once the checks are whole.
"""

import re
from collections.abc import Iterable
from functools import partial, reduce
from typing import NamedTuple

ANY, NUMBER, ADDRESS, FOLDER = "\ufdd1", "\ufdd2", "\ufdd3", "\ufdd4"
KERNEL = "__omp_offloading_fdd4fdd4_fdd4fdd4_"


class _Hash(NamedTuple):
    """A part of a symbol that clang makes from the test's path, or from its inode.

    Its mark is of the same alphabet, so that `--replace-value-regex` still matches the symbol.
    """

    before: str
    """What comes before it, as a regular expression."""
    pattern: str
    mark: str


_HASHES = (
    _Hash("", "__omp_offloading_[0-9a-f]+_[0-9a-f]+_", KERNEL),
    # -funique-internal-linkage-names
    _Hash(r"__uniq(?:\.|_\$_)", "[0-9]+", "64981" * 6),
    # MSVC's anonymous namespaces
    _Hash(r"\?A0x", "[0-9A-F]+", "FDD6" * 6),
    # CUDA's and HIP's static symbols under -fgpu-rdc, if there is no -cuid
    _Hash(r"[._](?:static|intern)(?:\.|__)(?=[0-9a-f]{4})", "[0-9a-f]+_[0-9a-f]+", "fdd7" * 6),
)
_HASH_FORMS = [(re.compile(f"({before}){pattern}"), mark) for before, pattern, mark in _HASHES]
_PATTERNS = {
    ANY: "{{.*}}",
    NUMBER: "{{[0-9]+}}",
    ADDRESS: "{{0x[0-9a-f]+}}",
    FOLDER: r"{{(.*[/\\])?}}",  # Under lit, a tool may call itself by its bare name.
    **{part.mark: "{{" + part.pattern + "}}" for part in _HASHES},
}

_OPENERS = re.compile(r"\{\{+|\[\[+")
_LIT_KEYWORD = re.compile(r"(RUN|DEFINE|REQUIRES|UNSUPPORTED|XFAIL|ALLOW_RETRIES|UTC_ARGS):")
_END_OF_KEYWORD = re.compile(r":(?<=[NESDL]:)")
_VERSION = re.compile(r'\b((?:clang|flang|LLVM) version )\d[^"\\\n]*')
_HEAP_ADDRESS = re.compile(r"\b0x[5-7a-f][0-9a-f]{11}\b")
_LONG_NUMBER = re.compile(r"\b0x[0-9a-f]{6,}\b")

# Each starts with what `re` can skip ahead to, since every new check is searched.
_TIMES_AND_IDS = (
    re.compile(
        r"""[0-9](?<![\w:.].)(?:
              \d?:[0-5]\d:[0-5]\d(?![\d:])                    # 9:41:07
            | (?<=2)0\d\d([-/])[01]\d\1[0-3]\d                # 2025-03-01
            | \d*+(?:\.\d+)?\ ?(?:[mnuµ]?s|secs?|seconds)\b   # 0.25s
            | \d*+\.\d{4}\ \(\ *[\d.]+%\)                     # a row of -time-passes
        )""",
        re.VERBOSE,
    ),
    re.compile(r"(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)(?<!\w...) +\d\d?\b"),
    re.compile(r"-(?<=\w-)[0-9a-f]{6}\.\w"),  # The driver's temporary files.
)
_LABELS = ("time", "timestamp", "elapsed", "duration", '"ts"', "pid", "tid", "inode", "seed")
_LABELLED = re.compile(rf"""(?<![a-z])(?:{"|".join(_LABELS)})"?(?:[:=] *| +)\d""")
_LONG_RUN = re.compile("[0-9a-f][0-9a-f]{7}")
_FLOAT = re.compile(r"\b(?:half|bfloat|float|double) 0x\w+|\b0x[KLM]\w+|\b\d{1,7}\.\d+")
_DIGITS = re.compile(r"\d{8,}(?![\da-fA-F])|(?<![^\W_x])[\da-fA-F]{8,}(?![^\W_])|[\da-fA-F]{16,}")


def looks_unstable(text: str) -> bool:
    """Whether text seems to hold a time, an id or a hash. Only another run can tell if it does."""
    lowered = text.lower()
    if any(form.search(text) for form in _TIMES_AND_IDS):
        return True
    if any(label in lowered for label in _LABELS) and _LABELLED.search(lowered):
        return True
    runs = _DIGITS.findall(_FLOAT.sub("", text)) if _LONG_RUN.search(lowered) else []
    return any(_looks_random(digits) for digits in runs if not digits.startswith("01234567"))


def _looks_random(digits: str) -> bool:
    """Masks, limits and round numbers repeat their digits, in one base or the other."""
    is_number = digits.isdecimal() and len(digits) < 40
    spellings = (digits, f"{int(digits):x}") if is_number else (digits,)
    return all(
        len(set(spelling)) > 3 and 2 * max(map(spelling.count, set(spelling))) <= len(spelling)
        for spelling in (spelling.lstrip("0") for spelling in spellings)
    )


def escape_openers(text: str) -> str:
    """Hide `{{` and `[[` from FileCheck, and lit's keywords from lit."""
    if "{{" in text or "[[" in text:
        text = _OPENERS.sub(lambda opener: "{{" + re.escape(opener[0]) + "}}", text)
    if _END_OF_KEYWORD.search(text):
        text = _LIT_KEYWORD.sub(r"\1{{:}}", text)
    return text


def escape_line(text: str) -> str:
    """Also hide control characters, and the ends of a line that lit or a C compiler would obey."""
    text = re.sub(r"[\x00-\x08\x0a-\x1f]", "{{.}}", escape_openers(text))
    return re.sub(r"\\$|(?<=END)\.$", lambda end: "{{\\" + end[0] + "}}", text)


def reads_as_lit_keyword(variable: str) -> bool:
    """Whether lit would take the definition `[[variable:...]]` for one of its own lines."""
    return bool(_LIT_KEYWORD.search(f"{variable}:"))


def without_hashes(text: str, pinned: str = "") -> str:
    """A hash that is in the `pinned` text stays: the RUN line may have fixed the path."""

    def marked(mark: str, found: re.Match[str]) -> str:
        return found[0] if found[0] in pinned else found[1] + mark

    for form, mark in _HASH_FORMS:
        text = form.sub(partial(marked, mark), text)
    return text


def without_version(text: str) -> str:
    """The compiler's own, which names its commit."""
    return _VERSION.sub(rf"\1{ANY}", text) if " version " in text else text


def without_addresses(text: str, any_long_number: bool = False) -> str:
    return (_LONG_NUMBER if any_long_number else _HEAP_ADDRESS).sub(ADDRESS, text)


def without_folders(text: str, paths: Iterable[str]) -> str:
    """Those of these files, and any below them."""
    for path in paths if "/" in text else ():
        if path.count("/") > 1:
            folder = path_as_printed(path.rpartition("/")[0])
            text = re.sub(rf"{folder}/(?:[^\s:'\"]*/)?", FOLDER, text)
    return text


def path_as_printed(path: str) -> str:
    """As a regular expression. IR and assembly escape the bytes of a letter that is not ASCII."""
    return "".join(re.escape(c) if c.isascii() else rf"(?:{c}|(?:\\\w\w\d?){{2,4}})" for c in path)


def spelled(text: str) -> str:
    for mark, pattern in _PATTERNS.items():
        text = text.replace(mark, pattern)
    return text


def fills_in(text: str, marked: str) -> bool:
    """Whether a text is the marked one, with anything at all in place of each mark."""
    fixed = re.split("|".join(_PATTERNS), marked)
    return bool(re.fullmatch(".*".join(map(re.escape, fixed)), text))


def without_marks(text: str) -> str:
    return reduce(lambda rest, mark: rest.replace(mark, ""), _PATTERNS, text)
