"""Find the lines that are meant for lit or for `-verify`, and have no effect."""

import re
from collections.abc import Collection, Iterator, Sequence

from checkgen.align import is_one_slip
from checkgen.audit.dead import DeadLine
from checkgen.code.triples import TARGETS
from checkgen.testfile.expectations import Expectations, verified_in
from checkgen.testfile.file import TestFile
from checkgen.testfile.languages.mlir import MLIR
from checkgen.testfile.runs import SCRATCH, Stage, Step, written_files
from checkgen.words import quote

_KEYWORD = re.compile(r"\s*[^\w\s]+\s*(RUN|REQUIRES|UNSUPPORTED|XFAIL)(?:\s*[;:]\s*|\s+)(\S.*)")
_COMMAND = re.compile(r"%[st]\b|%clang|\| *(?i:filecheck)")
_FEATURES = re.compile(
    r"[!(]*(?:\*|[\w.=+{}*-]+)\)*(?:\s*(?:,|&&|\|\|)\s*[!(]*[\w.=+{}*-]+\)*)*\s*"
)
_FEATURE = re.compile(r"(?<![\w.={}+*-])[\w.+-]+(?![\w.={}+*-])")
_USUAL_FEATURES = (
    *("asserts", "shell", "zlib", "zstd", "plugins", "native", "default_triple", "object-emission"),
    *(f"system-{name}" for name in ("linux", "darwin", "windows", "aix", "zos", "freebsd")),
    *(f"{target.name}-registered-target" for target in TARGETS),
)


def without_colon(test: TestFile) -> Iterator[DeadLine]:
    read = {own.line for own in test.lit_lines} | test.string_lines
    for number, line in enumerate(test.lines, 1):
        if number not in read and (found := _KEYWORD.fullmatch(line)):
            keyword, rest = found.groups()
            if _COMMAND.search(rest) if keyword == "RUN" else _FEATURES.fullmatch(rest):
                cause = f"{quote(keyword)} has no colon right after it, so lit never reads it"
                yield DeadLine(number, cause)


def repeated(steps: Sequence[Step]) -> Iterator[DeadLine]:
    """Unless a file may have changed in between, as in a test of a cache."""
    first: dict[str, int] = {}
    commands: dict[int, list[Step]] = {}
    for step in steps:
        commands.setdefault(step.line, []).append(step)
    for line, own in commands.items():
        stages = [stage for step in own for stage in step.stages]
        if any(map(_may_leave_a_trace, stages)):
            first.clear()
        elif (earlier := first.setdefault(repr(stages), line)) != line:
            yield DeadLine(line, f"this RUN line repeats the one at line {earlier}")


def _may_leave_a_trace(stage: Stage) -> bool:
    is_builtin = stage.program in ("cd", "pushd", "popd", "export", "unset", "ulimit", "umask")
    return is_builtin or bool(written_files(stage)) or SCRATCH in " ".join(stage.words)


def unverified(test: TestFile, steps: Sequence[Step]) -> Iterator[DeadLine]:
    """Only where no RUN line could pass `-verify` unseen."""
    words = [word for step in steps for stage in step.stages for word in stage.args]
    is_hidden = any(re.search(r"^%|(?<!-)\bverify|-verify(?:[=_ -]|$)", word) for word in words)
    if not (test.language.is_c or test.language is MLIR) or "expected-" not in test.text:
        return
    prefixes = {prefix for own in verified_in(steps) for prefix in own}
    if "expected" in prefixes or (is_hidden and not prefixes) or any(w[:1] == "%" for w in words):
        return
    option = "-verify-diagnostics" if test.language is MLIR else "-verify"
    for own in Expectations(test, ["expected"]).all:
        if own.severity:
            yield DeadLine(
                own.line, f"no RUN line has a {option} that reads `expected-*`", "expected"
            )


def misspelt_features(test: TestFile, known: Collection[str], config: str) -> Iterator[DeadLine]:
    """`known` are the features that hold, and `config` is the text that declares any other."""
    real = {*known, *_USUAL_FEATURES}
    for line, _, keyword, rest in test.lit_lines:
        names = _FEATURE.findall(rest) if keyword in ("REQUIRES:", "UNSUPPORTED:", "XFAIL:") else ()
        for name in names:
            if name not in real and not re.search(rf"""["']{re.escape(name)}["']""", config):
                near = (own for own in sorted(real) if _is_misspelling(name, own))
                if meant := next(near, ""):
                    yield DeadLine(
                        line, f"there is no feature {quote(name)}; is {quote(meant)} meant?"
                    )


def _is_misspelling(name: str, feature: str) -> bool:
    """Another number is another version, and short names are all near each other."""
    if name.lower().replace("_", "-") == feature.lower().replace("_", "-"):
        return True
    has_same_numbers = re.findall(r"\d+", name) == re.findall(r"\d+", feature)
    return has_same_numbers and len(feature) > 4 and is_one_slip(name, feature)
