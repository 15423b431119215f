"""What a RUN line compiles, and whether its output can be held against that."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from checkgen.behaviour.cpu.cpus import cpu_of
from checkgen.behaviour.verdict import Reason, Verdict
from checkgen.code.triples import triple_of
from checkgen.testfile.file import TestFile
from checkgen.testfile.languages.ir import IR, module_triple
from checkgen.testfile.runs import CheckRun, Stage, is_test_file, last_compiler

_KEEP_THE_MODULE = ("cat", "tee", "llvm-as", "llvm-dis")
_DECIDES_THE_ABI = re.compile(
    r"-+(?:mcpu|mattr|target-abi|float-abi|relocation-model|code-model|tailcallopt"
    r"|(?:aarch64-sve|riscv-v)-vector-bits-m\w+|global-isel)"
)


class Backend(NamedTuple):
    """The stage that prints assembly."""

    stage: Stage
    triple: str

    @property
    def abi_options(self) -> list[str]:
        """Those with which llc compiles a caller for its output."""
        words = self.stage.args[1:]
        kept = [f"-mtriple={self.triple}", "-global-isel-abort=0"]
        for word, following in pairwise((*words, "")):
            name, equals, _ = word.partition("=")
            if _DECIDES_THE_ABI.fullmatch(name):
                has_value = not equals and not name.endswith(("tailcallopt", "global-isel"))
                kept.append(f"{name}={following}" if has_value else word)
        return kept


class Reference(NamedTuple):
    """The input of one RUN line."""

    run_line: int
    functions: tuple[str, ...]
    source: str = ""
    options: tuple[str, ...] = ()
    """Of the stages that print IR."""
    reason: Reason | None = None
    """Why nothing can be said of its output."""
    subject: str = ""
    backend: Backend | None = None

    def unknown(self, functions: Iterable[str]) -> list[Verdict]:
        """For one that has a `reason`."""
        said = Verdict(
            "", "unknown", reason=self.reason, subject=self.subject, run_line=self.run_line
        )
        return [replace(said, function=name) for name in functions]


def reference_of(
    run: CheckRun, test: TestFile, default_triple: Callable[[Stage], str] | None = None
) -> Reference:
    """Without the `default_triple` of a tool, which a review does not have, only IR is judged."""
    name = run.part_read(test.part_names)
    part = next(part for part in test.parts if part.name == name)
    functions = (function for function in test.functions if not name or function.part == name)
    reference = Reference(run.line, tuple(function.name for function in functions))
    readers = [stage for stage in run.producers if any(map(is_test_file, stage.words))]
    if part.language is not IR:
        return reference._replace(reason="input")
    source = "\n".join(test.lines[part.line : part.end] if name else test.lines)
    reference = for_stages(reference._replace(source=source), run.producers, default_triple)
    is_own = run.producers and readers == ([] if name else [run.producers[0]])
    return reference if is_own or reference.reason else reference._replace(reason="input")


def for_stages(
    reference: Reference, stages: Sequence[Stage], default_triple: Callable[[Stage], str] | None
) -> Reference:
    """For a pipeline that reads the reference's source."""
    compiler = last_compiler(stages)
    emitter = compiler if default_triple and compiler and _emits(compiler) else None
    others = [stage for stage in stages if stage != emitter]
    if other := next((stage for stage in others if not _passes_ir_on(stage)), None):
        reason: Reason = "output" if other == compiler else "tool"
        return reference._replace(reason=reason, subject=other.program)
    options = (word for stage in others for word in _options(stage))
    reference = reference._replace(options=tuple(options))
    if not (emitter and default_triple):
        return reference
    named = triple_of(others, module_triple(reference.source))
    triple = _triple(
        emitter, named or ("" if emitter.value("mtriple") else default_triple(emitter))
    )
    if not (triple.startswith("nvptx") or (cpu_of(triple) and emitter.program == "llc")):
        architecture = triple.partition("-")[0]
        subject = triple if cpu_of(architecture) else architecture
        return reference._replace(reason="target", subject=subject)
    return reference._replace(backend=Backend(emitter, triple))


def _triple(emitter: Stage, fallback: str) -> str:
    """`-march` also chooses between the widths of one target."""
    triple = triple_of([emitter], fallback)
    march = emitter.value("march").replace("-", "_") if emitter.program == "llc" else ""
    return (
        "-".join([{"x86": "i386"}.get(march, march), *triple.split("-")[1:]]) if march else triple
    )


def _emits(stage: Stage) -> bool:
    """Whether it prints the assembly of its input, as that is."""
    if stage.expect != "success" or stage.output_language:
        return False
    if any(redirect.descriptor == 2 for redirect in stage.redirects):
        return False
    if stage.is_clang:
        return {"-S", "-disable-llvm-passes"} <= {*stage.args}
    starts_late = stage.values("start-after", "start-before")
    is_text = stage.value("filetype") in ("", "asm") and stage.value("o") != "/dev/null"
    return stage.program == "llc" and is_text and not starts_late


def _passes_ir_on(stage: Stage) -> bool:
    if stage.expect != "success":
        return False
    if stage.program == "opt":
        return stage.output_language == "ir"
    is_emitter = stage.program == "llc" or (stage.is_clang and "-emit-llvm" not in stage.args)
    return stage.program in _KEEP_THE_MODULE or (is_emitter and stage.prints_ir)


def _options(stage: Stage) -> tuple[str, ...]:
    return () if stage.program in _KEEP_THE_MODULE else stage.args[1:]
