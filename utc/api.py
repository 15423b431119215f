"""The public Python API. Each function returns values and prints nothing."""

import os
import shlex
from collections.abc import Iterable

from checkgen.problems import Message, Problem
from checkgen.repair.generated.kinds import KINDS
from checkgen.testfile.options import OPTIONS, SHARED_OPTIONS, parse_settings
from utc.commands.audit.reading import Audit, DeadCheck, Hole, audit_paths
from utc.commands.mend import MEND
from utc.commands.selection import Choice, has_header, has_run_line, select
from utc.commands.update import FileResult, update_files
from utc.commands.validate import ValidateResult, validate_files
from utc.pipeline.batch import repair_all
from utc.pipeline.request import Request, Subject
from utc.pipeline.result import FunctionResult
from utc.pipeline.select import selecting_by_names, write_selected
from utc.report.mend import MendResult, mend_result
from utc.review import Review, review
from utc.workspace.config import Setup

__all__ = [
    "Audit",
    "DeadCheck",
    "FileResult",
    "FunctionResult",
    "Hole",
    "MendResult",
    "Message",
    "Problem",
    "Review",
    "ValidateResult",
    "audit",
    "mend",
    "review",
    "update",
    "validate",
]

_Path = str | os.PathLike[str]


def update(
    paths: _Path | Iterable[_Path],
    *,
    check: bool = False,
    diff: bool = False,
    verify: bool = True,
    validate: bool = True,
    strict: bool = False,
    allow_lost_checks: bool = False,
    fix_prefixes: bool = False,
    merge_prefixes: bool = False,
    adopt: Iterable[str] = (),
    kind: str = "",
    options: Iterable[str] = (),
    release: int = 0,
    llvm_bin: _Path = "",
    lit_config: _Path = "",
    jobs: int = 0,
    timeout: float = 0,
    build: _Path = "",
) -> list[FileResult]:
    """As `utc update`: one result for each test, in order.

    `options` are those of LLVM's scripts, such as `["--filter", "atom"]`. Raises `Problem` if they
    or `kind` are wrong, or the build is in doubt; trouble with one file is in its result.
    """
    if kind and kind not in KINDS:
        raise Problem(f"unknown kind `{kind}`", detail=f"Use: {', '.join(sorted(KINDS))}.")
    flags = tuple(flag for flag in OPTIONS if flag not in SHARED_OPTIONS)
    setup = Setup(
        os.fspath(llvm_bin),
        lit_config=os.fspath(lit_config),
        timeout=timeout,
        build=os.fspath(build),
    )
    chosen = select(Choice(tuple(_strings(paths))), setup, has_header)
    request = Request(
        write=not (check or diff),
        verify=verify,
        validate=validate,
        strict=strict,
        allow_lost_checks=allow_lost_checks,
        fix_prefixes=fix_prefixes,
        merge_prefixes=merge_prefixes,
        adopt=tuple(adopt),
        kind=kind,
        settings=parse_settings(shlex.join(options), flags, 1),
        release=release,
        jobs=jobs,
        want_diff=diff,
    )
    tests = chosen.paths
    results = {
        each.path: each for each in update_files([*map(Subject, tests)], request, chosen.workspace)
    }
    return [results[path] for path in tests]


def mend(
    paths: _Path | Iterable[_Path],
    *,
    check: bool = False,
    diff: bool = False,
    risky: bool = False,
    validate: bool = True,
    build: _Path = "",
    llvm_bin: _Path = "",
    lit_config: _Path = "",
    jobs: int = 0,
    timeout: float = 0,
) -> list[MendResult]:
    """As `utc mend`: one result for each test, in order. Trouble with one file is in its result."""
    setup = Setup(os.fspath(llvm_bin), (), os.fspath(lit_config), (), timeout, os.fspath(build))
    chosen = select(Choice(tuple(_strings(paths))), setup, has_run_line)
    request = Request(not (check or diff), validate=validate, jobs=jobs, want_diff=diff)
    proposed = list(repair_all([*map(Subject, chosen.paths)], MEND, request, chosen.workspace))
    written = write_selected(
        proposed, selecting_by_names((), (), (), risky), request, chosen.workspace
    )
    results = {result.path: mend_result(result) for result in written}
    return [results[path] for path in chosen.paths]


def validate(
    paths: _Path | Iterable[_Path],
    *,
    build: _Path = "",
    llvm_bin: _Path = "",
    lit_config: _Path = "",
    jobs: int = 0,
    timeout: float = 0,
) -> list[ValidateResult]:
    """As `utc validate`: one result for each test, in order."""
    setup = Setup(os.fspath(llvm_bin), (), os.fspath(lit_config), (), timeout, os.fspath(build))
    chosen = select(Choice(tuple(_strings(paths))), setup, has_run_line)
    results = {done.path: done for done in validate_files(chosen.paths, jobs, chosen.workspace)}
    return [results[path] for path in chosen.paths]


def audit(paths: _Path | Iterable[_Path]) -> Audit:
    """As `utc audit`."""
    return audit_paths(_strings(paths))[0]


def _strings(paths: _Path | Iterable[_Path]) -> list[str]:
    return [
        os.fspath(each) for each in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]
