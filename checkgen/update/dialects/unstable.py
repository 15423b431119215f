"""Keep out of every kind's checks what depends on the run: paths, addresses, lines and opcodes.

The output is marked before a dialect cuts it. No dialect escapes or scrubs a mark, and
each becomes a pattern once the test is whole.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce

from checkgen.testfile.file import TestFile
from checkgen.testfile.languages.mlir import MLIR
from checkgen.testfile.runs import RealPaths
from checkgen.update.dialects import hashed_names
from checkgen.update.model import Run

ANY, NUMBER, ADDRESS = "\ufdd1", "\ufdd2", "\ufdd3"
_PATTERNS = {
    ANY: "{{.*}}",
    NUMBER: "{{[0-9]+}}",
    ADDRESS: "{{0x[0-9a-f]+}}",
    **hashed_names.PATTERNS,
}

_UNNAMED_NODE = re.compile(r"(?<=<)0x[0-9a-f]{6,}(?=>)")
_HEAP_ADDRESS = re.compile(r"\b0x[5-7a-f][0-9a-f]{11}\b")
_LONG_NUMBER = re.compile(r"\b0x[0-9a-f]{6,}\b")
_STRING_LENGTH = re.compile(rf'\[(\d+) x i8\] c"[^"\n]*{ANY}')
_MC_NUMBER = re.compile(r"(<(?:MCInst #|MCOperand Reg:))(\d+)(?=[>\s]|$)")
# Only below a diagnostic: a record layout prints its offsets in the same way.
_SOURCE_QUOTE = re.compile(r"\b(?:error|warning|note|remark): .*(?:\n *\d* \|.*)+")
_MARGIN = re.compile(r"^ *\d+(?= \|)", re.M)
_IN_ANY_TEXT = (
    (re.compile(r"""(?<![\w.$%/{])(?:/[^\s:'"/]+){2,}/?"""), ANY),
    # Inserting the checks moves the line that a diagnostic points at.
    (re.compile(r"(?<=\S):[1-9]\d*:(?=\d+:)"), f":{NUMBER}:"),
    (_MC_NUMBER, rf"\1{NUMBER}"),
)


def marked(run: Run, test: TestFile) -> str:
    """A run's output, less what would be otherwise under lit. What the code spells out stays."""
    output = _UNNAMED_NODE.sub(ADDRESS, run.output) if "<0x" in run.output else run.output
    if test.language.is_c:
        output = _without_file_identity(hashed_names.marked_names(output, test))
    folder, _, name = run.paths.test.rpartition("/")
    if not name or not any(each in output for each in (name, folder, run.paths.scratch)):
        return output

    def is_in_code(text: str) -> bool:
        numbered = enumerate(test.lines if text in test.text else (), 1)
        return any(text in line and test.is_code(number) for number, line in numbered)

    def unless_in_code(found: re.Match[str]) -> str:
        return found[0] if found[1] and is_in_code(found[0]) else ANY + found[2]

    folders, own = _folders(run.paths), re.escape(name)
    lines = [
        folders.sub(unless_in_code, line) if "/" in line or ".tmp" in line else line
        for line in output.split("\n")
    ]
    output = _without_lengths("\n".join(lines))
    if f"{name}:" in output:
        output = re.sub(rf"({ANY}/?{own}:)\d+", rf"\1{NUMBER}", output)
    if "{ File: " in output:
        # YAML quotes a path, and wraps the line, as the path demands. An empty line allows for it.
        output = re.sub(rf"(\{{ File: )\S*{own}\S*\s+Line: [^}}]*\}}", rf"\1{ANY}\n", output)
    if ".loc" in output and not is_in_code(name):
        # How much of the path a line table has, and as which file, depends on the working folder.
        output = re.sub(rf"(\.file\s+)\d.*?({own}).*", rf"\1{ANY}\2{ANY}", output)
        place = rf"(\.loc\s+)\d+ \d+(.*\s)\S*({own}):[\d{NUMBER}]+"
        output = re.sub(place, rf"\1{NUMBER} {NUMBER}\2{ANY}\3:{NUMBER}", output)
    return output


def may_depend_on_folder(run: Run, test: TestFile) -> bool:
    """Whether the output may be made from the test's folder in ways that `marked` cannot undo."""
    words = re.findall("[A-Za-z0-9]+", run.paths.test.rpartition("/")[0])
    if not words or test.language is MLIR:  # Its tools only copy a path.
        return False
    in_any_spelling = rf"(?m)^(?!; ModuleID|source_filename|.*!DIFile).*{'.{1,2}'.join(words)}"
    return "__FILE__" in test.text or bool(re.search(in_any_spelling, run.output))


def marked_as_text(text: str, run: Run) -> str:
    """For text of no known shape, in which any path is suspect."""
    text = text.replace(f"{ANY}/{run.paths.test.rpartition('/')[2]}", ANY)
    text = _SOURCE_QUOTE.sub(lambda quote: _MARGIN.sub(f" {NUMBER}", quote[0]), text)
    for pattern, mark in _IN_ANY_TEXT:
        text = pattern.sub(mark, text)
    return text.replace(ANY * 2, ANY)


def without_addresses(text: str, any_long_number: bool = False) -> str:
    return (_LONG_NUMBER if any_long_number else _HEAP_ADDRESS).sub(ADDRESS, text)


def spelled(text: str) -> str:
    for mark, pattern in _PATTERNS.items():
        text = text.replace(mark, pattern)
    return text


def as_labelled(names: Iterable[str]) -> set[str]:
    """What the labels of these functions are read to name: IR's keep patterns, and others don't."""
    return {form for name in names for form in (spelled(name), _without_marks(name))}


def _without_marks(name: str) -> str:
    return reduce(lambda text, mark: text.replace(mark, ""), _PATTERNS, name)


def _without_file_identity(output: str) -> str:
    """The data in which clang's IR holds the test's inode or folder."""
    if hashed_names.KERNEL_MARK in output:
        output = re.sub(rf'\[\d+(?= x i8\] c"{hashed_names.KERNEL_MARK})', f"[{NUMBER}", output)
        offload_info = r'(= !\{i32 0), i32 -?\d+, i32 -?\d+(?=, !"[^"]*", i32 \d+, i32 \d+)'
        output = re.sub(offload_info, rf"\1, i32 {ANY}, i32 {ANY}", output)
    if "@__llvm_coverage_mapping = " in output:
        output = re.sub(r"(@__llvm_coverage_mapping = private constant ).*", rf"\1{ANY}", output)
        record = r"(@__covrec_\w+ = .*?<\{ i64 -?\d+, i32 \d+, i64 -?\d+, i64 )-?\d+"
        output = re.sub(record, rf"\1{ANY}", output)
    return output


def _without_lengths(output: str) -> str:
    """Of the strings that hold a path, in their types and in those of their debug information."""
    for length in {int(each) for each in _STRING_LENGTH.findall(output)}:
        places = rf"(DW_TAG_array_type.* size: ){8 * length}\b|(DISubrange\(count: ){length}\b"
        output = re.sub(rf"{places}|(\[){length}(?= x i8\])", rf"\1\2\3{NUMBER}", output)
    return output


def _folders(paths: RealPaths) -> re.Pattern[str]:
    """Matches a folder of this run, whole or relative, and then the rest of its path."""
    folder, _, name = paths.test.rpartition("/")
    steps = list(map(_as_printed, folder.split("/")[1:]))
    relative = reduce(lambda above, step: f"(?:{above}/)?{step}", steps or [""])
    forms = [
        f"{_as_printed(paths.scratch)}(?:/source{_as_printed(folder)})?",
        *[_as_printed(folder), f"{relative}(?=/{_as_printed(name)})"] * bool(steps),
    ]
    in_scratch = f"(?={_as_printed(name)}\\.tmp)"
    start = r"(?:(?<![\w./-])|(?<=\\22))"  # `\22` is a quote within a string.
    return re.compile(rf"{start}((?:{'|'.join(forms)})(?![\w.-])|{in_scratch})([\w./-]*)")


def _as_printed(path: str) -> str:
    """IR and assembly escape the bytes of a letter that is not ASCII."""
    return "".join(re.escape(c) if c.isascii() else rf"(?:{c}|(?:\\\w\w\d?){{2,4}})" for c in path)


class OpcodeNumbers:
    """`-show-inst` prints enumeration values, which change with every new opcode."""

    def __init__(self, like_the_script: bool) -> None:
        self._like_the_script = like_the_script
        """Quirk: it passes over the numbers behind other comment signs than `#` and `//`."""
        self._names: dict[str, dict[str, str]] = {"MCINST": {}, "MCREG": {}}
        self._defined: defaultdict[str, set[str]] = defaultdict(set)

    def define_anew(self) -> None:
        self._defined.clear()

    def as_variables(self, line: str, prefix: str, visible: Sequence[str]) -> str:
        def variable(found: re.Match[str]) -> str:
            if not line[: found.start()].rstrip().endswith(("#", "//")):
                return found[0] if self._like_the_script else found[1] + NUMBER
            stem = "MCINST" if found[1].endswith("#") else "MCREG"
            names = self._names[stem]
            name = names.setdefault(found[2], f"{stem}{len(names) + 1}")
            if any(name in self._defined[each] for each in visible):
                return f"{found[1]}[[#{name}]]"
            self._defined[prefix].add(name)
            return f"{found[1]}[[#{name}:]]"

        return _MC_NUMBER.sub(variable, line) if "<MC" in line else line
