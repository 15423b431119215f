"""The lit features that describe an LLVM installation."""

import platform
from collections.abc import Mapping

from checkgen.targets.triples import target_of
from checkgen.testfile.runs import COMPILERS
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
