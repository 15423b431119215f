"""What an LLVM installation can do: its lit features, and its targets."""

import platform
import re
from collections.abc import Mapping, Sequence

from checkgen.targets.triples import is_spelled_right, target_of, triple_of
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import COMPILERS, Stage, Step
from utc.system import process
from utc.toolchain.tools import Toolchain

PARSE_PROBES: Mapping[str, str] = {
    "atomicrmw-elementwise": """
        define <2 x float> @probe(ptr %p, <2 x float> %v) {
          %old = atomicrmw elementwise fadd ptr %p, <2 x float> %v monotonic
          ret <2 x float> %old
        }""",
}
"""Features for syntax that only some releases have, each with IR that uses it."""
_MODULE_TRIPLE = re.compile(r'target triple *= *"([^"\n]*)"')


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
    declared = _MODULE_TRIPLE.search(test.text)
    lacking = ""
    for step in steps:
        for count, stage in enumerate(step.stages, 1):
            if not (_needs_back_end(stage) or (for_opt and stage.program == "opt")):
                continue
            triple = triple_of(step.stages[:count], declared[1] if declared else "")
            if triple and not is_spelled_right(triple):
                return ""
            program = stage.args[0] if "/" in stage.args[0] else ""
            if not program or tools.overrides(stage.program):
                program = tools.find(stage.program if program else stage.args[0]) or ""
            built = {target_of(each).name for each in tools.targets(program)} if program else ()
            if triple and built and target_of(triple).name not in built:
                lacking = target_of(triple).name
    return lacking


def _needs_back_end(stage: Stage) -> bool:
    if stage.is_clang:
        return "-emit-llvm" not in stage.args and not {"-S", "-c", "-emit-obj"}.isdisjoint(
            stage.args
        )
    return stage.program in ("llc", "llvm-mc", "llvm-mca")
