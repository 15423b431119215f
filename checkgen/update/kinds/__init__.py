"""The kinds of test. Each is a module here with a `KIND`, loaded only when a file needs it."""

import importlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from checkgen.testfile.runs import CheckRun, Stage
from checkgen.update.model import Kind


class Registration(NamedTuple):
    script: str
    """The script of LLVM's that it stands in for."""
    recognises: Callable[[Stage], bool]
    """Whether a stage of a RUN line prints this kind's output."""


def _prints_mir(stage: Stage) -> bool:
    stops = stage.values("stop-after", "stop-before", "run-pass", "passes")
    return stage.program == "llc" and bool(stops) and not stage.values("debug-only")


def _prints_analysis(stage: Stage) -> bool:
    quiet = stage.values("disable-output") or (stage.value("o") == "/dev/null")
    return stage.program == "opt" and bool(quiet)


# The first that recognises a stage wins.
REGISTRY = {
    "gisel": Registration(
        "update_givaluetracking_test_checks.py",
        lambda stage: "print<gisel-value-tracking" in stage.value("passes"),
    ),
    "mir": Registration("update_mir_test_checks.py", _prints_mir),
    "llc": Registration("update_llc_test_checks.py", lambda stage: stage.program == "llc"),
    "analyze": Registration("update_analyze_test_checks.py", _prints_analysis),
    "opt": Registration("update_test_checks.py", lambda stage: stage.program == "opt"),
    "clang": Registration("update_cc_test_checks.py", lambda stage: stage.is_clang),
    "mc": Registration("update_mc_test_checks.py", lambda stage: stage.program == "llvm-mc"),
    "mca": Registration("update_mca_test_checks.py", lambda stage: stage.program == "llvm-mca"),
}


def load_kind(name: str) -> Kind:
    kind: Kind = importlib.import_module(f"{__name__}.{name}").KIND
    return kind


def kind_of_script(script: str) -> str | None:
    file = script.removesuffix(".py") + ".py"
    return next((name for name, each in REGISTRY.items() if each.script == file), None)


def kind_of_output(run: CheckRun) -> str | None:
    """The kind of the last tool that shapes what a run's FileCheck receives."""
    names = (
        name
        for stage in reversed(run.producers)
        for name, each in REGISTRY.items()
        if each.recognises(stage)
    )
    return next(names, None)


def last_stage_runs(stages: Sequence[str], *tools: str) -> bool:
    """Whether the stage before FileCheck, as written, starts with one of the tools."""
    return stages[-1].partition(" ")[0] in filter(None, tools)
