"""The kinds of test, one for each of LLVM's scripts, MLIR, and any other text."""

from checkgen.repair.generated.kinds.analyze import AnalyzeKind
from checkgen.repair.generated.kinds.clang import ClangKind
from checkgen.repair.generated.kinds.llc import LlcKind
from checkgen.repair.generated.kinds.mc.kind import McKind
from checkgen.repair.generated.kinds.mca import McaKind
from checkgen.repair.generated.kinds.mir import GiselKind, MirKind
from checkgen.repair.generated.kinds.mlir import MlirKind
from checkgen.repair.generated.kinds.opt import OptKind
from checkgen.repair.generated.kinds.text import TextKind
from checkgen.repair.generated.model import Kind
from checkgen.testfile.runs import CheckRun

# The first that recognises a stage wins.
_CLASSES = (GiselKind, MirKind, LlcKind, AnalyzeKind, OptKind, ClangKind, McKind, McaKind, MlirKind)
KINDS: dict[str, Kind] = {each.name: each() for each in (*_CLASSES, TextKind)}


def kind_of_script(script: str) -> Kind | None:
    return next((kind for kind in KINDS.values() if kind.script in (script, f"{script}.py")), None)


def kind_of_output(run: CheckRun) -> Kind | None:
    """The kind of the last tool that shapes what a run's FileCheck receives."""
    stages = reversed(run.producers)
    return next(
        (kind for stage in stages for kind in KINDS.values() if kind.recognises(stage)), None
    )
