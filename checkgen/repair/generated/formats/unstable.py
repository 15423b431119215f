"""Mark, before a format cuts it, what in a whole output depends on the run."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce

from checkgen.filecheck.directives import check_prefix
from checkgen.filecheck.spelling import (
    ADDRESS,
    ANY,
    KERNEL,
    NUMBER,
    looks_unstable,
    path_as_printed,
    spelled,
    without_hashes,
    without_marks,
)
from checkgen.repair.generated.model import Run
from checkgen.testfile.file import TestFile
from checkgen.testfile.languages.mlir import MLIR
from checkgen.testfile.runs import RealPaths

_UNNAMED_NODE = re.compile(r"(?<=<)0x[0-9a-f]{6,}(?=>)")
_STRING_LENGTH = re.compile(rf'\[(\d+) x i8\] c"[^"\n]*{ANY}')
_MC_NUMBER = re.compile(r"(<(?:MCInst #|MCOperand Reg:))(\d+)(?=[>\s]|$)")
# Only below a diagnostic: a record layout prints its offsets in the same way.
_SOURCE_QUOTE = re.compile(r"\b(?:error|warning|note|remark): .*(?:\n *\d* \|.*)+")
_MARGIN = re.compile(r"^ *\d+(?= \|)", re.M)
_OWN_PATH = re.compile("__(?:FILE__|BASE_FILE__|builtin_FILE|builtin_source_location)")
_NAMES_THE_SOURCE = re.compile("; ModuleID|source_filename|.*!DIFile")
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
        output = _without_file_identity(marked_names(output, test))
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


def marked_names(text: str, test: TestFile) -> str:
    return without_hashes(text, pinned=test.text if test.header else "")


def may_fail_elsewhere(runs: Sequence[Run], old: TestFile, new: TestFile) -> list[Run]:
    """The runs whose new checks may hold what a path or a clock made, and `marked` missed."""
    added: defaultdict[str, list[str]] = defaultdict(list)
    for line in set(new.lines).difference(old.lines):
        added[check_prefix(line)].append(line)
    edited = {prefix for run in runs for prefix in run.prefixes if prefix in added}
    suspect = {prefix for prefix in edited if looks_unstable("\n".join(added[prefix]))}
    return [
        run
        for run in runs
        if not edited.isdisjoint(run.prefixes)
        and (not suspect.isdisjoint(run.prefixes) or _may_depend_on_folder(run, old))
    ]


def _may_depend_on_folder(run: Run, test: TestFile) -> bool:
    words = re.findall("[A-Za-z0-9]+", run.paths.test.rpartition("/")[0])
    if not words or test.language is MLIR:  # Its tools only copy a path.
        return False
    if test.language.is_c and _OWN_PATH.search(test.text):
        return True
    output = run.output
    in_any_spelling = re.finditer(".{1,2}".join(words), output)
    starts = (output.rfind("\n", 0, found.start()) + 1 for found in in_any_spelling)
    return not all(_NAMES_THE_SOURCE.match(output, start) for start in starts)


def marked_as_text(text: str, run: Run) -> str:
    """For text of no known shape, in which any path is suspect."""
    text = text.replace(f"{ANY}/{run.paths.test.rpartition('/')[2]}", ANY)
    text = _SOURCE_QUOTE.sub(lambda quote: _MARGIN.sub(f" {NUMBER}", quote[0]), text)
    for pattern, mark in _IN_ANY_TEXT:
        text = pattern.sub(mark, text)
    return text.replace(ANY * 2, ANY)


def as_labelled(names: Iterable[str]) -> set[str]:
    """What the labels of these functions are read to name: IR's keep patterns, and others don't."""
    return {form for name in names for form in (spelled(name), without_marks(name))}


def _without_file_identity(output: str) -> str:
    """The data in which clang's IR holds the test's inode or folder."""
    if KERNEL in output:
        output = re.sub(rf'\[\d+(?= x i8\] c"{KERNEL})', f"[{NUMBER}", output)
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
    steps = list(map(path_as_printed, folder.split("/")[1:]))
    relative = reduce(lambda above, step: f"(?:{above}/)?{step}", steps or [""])
    forms = [
        f"{path_as_printed(paths.scratch)}(?:/source{path_as_printed(folder)})?",
        *[path_as_printed(folder), f"{relative}(?=/{path_as_printed(name)})"] * bool(steps),
        *[path_as_printed(paths.working_folder)] * bool(paths.working_folder),
    ]
    in_scratch = f"(?={path_as_printed(name)}\\.tmp)"
    start = r"(?:(?<![\w./-])|(?<=\\22))"  # `\22` is a quote within a string.
    return re.compile(rf"{start}((?:{'|'.join(forms)})(?![\w.-])|{in_scratch})([\w./-]*)")


class OpcodeNumbers:
    """`-show-inst` prints enumeration values, which change with every new opcode."""

    def __init__(self, like_the_script: bool) -> None:
        self._like_the_script = like_the_script
        """Quirk: it passes over the numbers behind other comment signs than `#` and `//`."""
        self._names: dict[str, dict[str, str]] = {"MCINST": {}, "MCREG": {}}
        self._defined: defaultdict[str, set[str]] = defaultdict(set)

    @staticmethod
    def as_marks(checks: str) -> str:
        return re.sub(r"\[\[#MC(?:INST|REG)\d+:?\]\]", NUMBER, checks)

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
