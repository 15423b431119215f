"""What an LLVM installation can do: its lit features, and its targets."""

import platform
from collections.abc import Mapping, Sequence

from checkgen.code.triples import is_spelled_right, target_of, triple_of
from checkgen.testfile.file import TestFile
from checkgen.testfile.languages.ir import module_triple
from checkgen.testfile.runs import COMPILERS, Stage, Step
from utc.system import process
from utc.workspace.tools import Toolchain

PARSE_PROBES: Mapping[str, str] = {
    "atomicrmw-elementwise": """
        define <2 x float> @probe(ptr %p, <2 x float> %v) {
          %old = atomicrmw elementwise fadd ptr %p, <2 x float> %v monotonic
          ret <2 x float> %old
        }""",
}
"""Features for syntax that only some releases have, each with IR that uses it."""


def llvm_features(tools: Toolchain, probes: Mapping[str, str] = PARSE_PROBES) -> set[str]:
    features = {f"system-{platform.system().lower()}"}
    if path := next(filter(None, map(tools.find, COMPILERS)), None):
        version = tools.version_at(path)
        features.update(f"{target_of(arch).name}-registered-target" for arch in tools.targets(path))
        features.update([f"target={version.default_triple}"] if version.default_triple else [])
        features.update(["asserts"] if version.assertions else [])
    if opt := tools.find("opt"):
        parse = [opt, "-disable-output"]
        features.update(
            name for name, ir in probes.items() if not process.ask(parse, ir.encode()).status
        )
    return features


def unbuilt_target(test: TestFile, steps: Sequence[Step], tools: Toolchain, for_opt: bool) -> str:
    """A back end that the steps need and their tool lacks, unless one misspells its triple."""
    declared = module_triple(test.text)
    lacking = ""
    for step in steps:
        for count, stage in enumerate(step.stages, 1):
            if not (_needs_back_end(stage) or (for_opt and stage.program == "opt")):
                continue
            triple = triple_of(step.stages[:count], declared)
            if not triple:
                continue
            if not is_spelled_right(triple):
                return ""
            if _lacks(tools, stage, target_of(triple).name):
                lacking = target_of(triple).name
    return lacking


def _lacks(tools: Toolchain, stage: Stage, target: str) -> bool:
    program: str | None = stage.args[0]
    if "/" not in stage.args[0] or tools.overrides(stage.program):
        program = tools.find(stage.program if tools.overrides(stage.program) else stage.args[0])
    if not program:
        return False
    # To spare a question to its neighbour, opt is taken to have its default target.
    if (
        stage.program == "opt"
        and target == target_of(tools.version_at(program).default_triple).name
    ):
        return False
    built = {target_of(arch).name for arch in tools.targets(program)}
    return bool(built) and target not in built


def _needs_back_end(stage: Stage) -> bool:
    if stage.is_clang:
        return "-emit-llvm" not in stage.args and not {"-S", "-c", "-emit-obj"}.isdisjoint(
            stage.args
        )
    return stage.program in ("llc", "llvm-mc", "llvm-mca")
