"""The kinds of test, one for each of LLVM's scripts, and MLIR."""

from checkgen.testfile.runs import CheckRun
from checkgen.update.kinds.analyze import AnalyzeKind
from checkgen.update.kinds.clang import ClangKind
from checkgen.update.kinds.llc import LlcKind
from checkgen.update.kinds.mc.kind import McKind
from checkgen.update.kinds.mca import McaKind
from checkgen.update.kinds.mir import GiselKind, MirKind
from checkgen.update.kinds.mlir import MlirKind
from checkgen.update.kinds.opt import OptKind
from checkgen.update.model import Kind

# The first that recognises a stage wins.
_CLASSES = (GiselKind, MirKind, LlcKind, AnalyzeKind, OptKind, ClangKind, McKind, McaKind, MlirKind)
KINDS: dict[str, Kind] = {each.name: each() for each in _CLASSES}


def kind_of_script(script: str) -> Kind | None:
    return next((kind for kind in KINDS.values() if kind.script in (script, f"{script}.py")), None)


def kind_of_output(run: CheckRun) -> Kind | None:
    """The kind of the last tool that shapes what a run's FileCheck receives."""
    stages = reversed(run.producers)
    return next(
        (kind for stage in stages for kind in KINDS.values() if kind.recognises(stage)), None
    )
