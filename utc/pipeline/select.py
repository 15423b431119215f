"""Decide which changes to write: by asking, or by `--accept`, `--reject` and `--risky`."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence

from checkgen.change.changes import Decision, FileChange, FunctionChange
from checkgen.change.selection import decide_by_names, read_names
from utc.pipeline.companions import folded
from utc.pipeline.disarmed import with_disarmed_named
from utc.pipeline.partial import objection
from utc.pipeline.request import Request
from utc.pipeline.result import Outcome, Result
from utc.pipeline.write import write
from utc.runner.project import Workspace

Decisions = Mapping[FunctionChange, Decision]
Select = Callable[[Sequence[FileChange]], Decisions]


def write_selected(
    results: Sequence[Result], select: Select, request: Request, workspace: Workspace
) -> list[Result]:
    """Nothing is written before all is decided."""
    decisions = select(offered(results))
    decided = [_decided(result, decisions, workspace) for result in results]
    return [
        _write_all(result, decisions, request, workspace)
        if result.companions
        else write(result, request)
        for result in with_disarmed_named(decided)
    ]


def offered(results: Iterable[Result]) -> list[FileChange]:
    files = (file for result in results for file in (result, *result.companions))
    return [file.change for file in files if file.outcome == "repaired" and file.change]


def _write_all(
    test: Result, decisions: Decisions, request: Request, workspace: Workspace
) -> Result:
    members = [test, *(_decided(file, decisions, workspace) for file in test.companions)]
    if all(member.outcome in ("unchanged", "repaired") for member in members):
        members = [write(member, request) for member in members]
    else:
        members = [
            member._replace(
                decisions={c: "held" if d == "accepted" else d for c, d in member.decisions.items()}
            )
            for member in members
        ]
    return folded(members[0]._replace(companions=tuple(members[1:])))


def _decided(result: Result, decisions: Decisions, workspace: Workspace) -> Result:
    change = result.change
    if result.outcome != "repaired" or not change:
        return result
    own = {function: decisions[function] for function in change.functions}
    result = result._replace(decisions=own)
    if len(result.accepted) == len(own):
        return result
    is_held = any(function.flags and own[function] == "held" for function in own)
    outcome: Outcome = "held" if is_held else "rejected"
    if not result.accepted:
        return result._replace(outcome=outcome, new=None)
    if error := objection(change, result.accepted, workspace):
        return result._replace(outcome="rejected", messages=(error,), decisions={}, new=None)
    return result._replace(outcome=outcome, new=change.with_only(result.accepted))


def selecting_by_names(
    tests: Sequence[str],
    accept: Sequence[str],
    reject: Sequence[str],
    risky: bool,
    is_watching: bool = False,
) -> Select:
    spelled = {os.path.realpath(path): path for path in tests} if accept or reject else {}

    def test_at(path: str) -> str | None:
        return spelled.get(os.path.realpath(path))

    def select(files: Sequence[FileChange]) -> Decisions:
        spelled.update(
            (os.path.realpath(file.path), file.path) for file in files if accept or reject
        )
        changes = [change for file in files for change in file.functions]
        accepted = read_names(accept, changes, test_at, is_watching)
        rejected = read_names(reject, changes, test_at, is_watching)
        return decide_by_names(changes, accepted, rejected, risky)

    return select
