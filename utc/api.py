"""The public Python API. Each function returns values and prints nothing."""

import os
import shlex
from collections.abc import Iterable

from checkgen.problems import Message, Problem
from checkgen.review.model import Review
from checkgen.testfile.options import OPTIONS, SHARED_OPTIONS, parse_settings
from checkgen.update.kinds import KINDS
from utc.commands.audit import Audit, DeadCheck, Hole, audit_paths
from utc.commands.mend.batch import mend_files
from utc.commands.mend.results import MendRequest, MendResult
from utc.commands.request import FileResult, Request, Subject
from utc.commands.review.compare import review
from utc.commands.selection import Choice, has_header, has_run_line, select
from utc.commands.update.batch import update_files
from utc.runner.project import Setup

__all__ = [
    "Audit",
    "DeadCheck",
    "FileResult",
    "Hole",
    "MendResult",
    "Message",
    "Problem",
    "Review",
    "audit",
    "mend",
    "review",
    "update",
]

_Path = str | os.PathLike[str]


def update(
    paths: _Path | Iterable[_Path],
    *,
    check: bool = False,
    diff: bool = False,
    verify: bool = True,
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
        strict=strict,
        allow_lost_checks=allow_lost_checks,
        fix_prefixes=fix_prefixes,
        merge_prefixes=merge_prefixes,
        adopt=tuple(adopt),
        kind=kind,
        settings=parse_settings(shlex.join(options), flags, 1),
        release=release,
        setup=chosen.setup,
        jobs=jobs,
        want_diff=diff,
    )
    tests = chosen.paths
    results = {each.path: each for each in update_files([*map(Subject, tests)], request)}
    return [results[path] for path in tests]


def mend(
    paths: _Path | Iterable[_Path],
    *,
    check: bool = False,
    diff: bool = False,
    risky: bool = False,
    build: _Path = "",
    llvm_bin: _Path = "",
    lit_config: _Path = "",
    jobs: int = 0,
    timeout: float = 0,
) -> list[MendResult]:
    """As `utc mend`: one result for each test, in order. Trouble with one file is in its result."""
    setup = Setup(os.fspath(llvm_bin), (), os.fspath(lit_config), (), timeout, os.fspath(build))
    chosen = select(Choice(tuple(_strings(paths))), setup, has_run_line)
    request = MendRequest(not (check or diff), risky, diff, chosen.setup, jobs)
    results = {each.path: each for each in mend_files(chosen.paths, request)}
    return [results[path] for path in chosen.paths]


def audit(paths: _Path | Iterable[_Path]) -> Audit:
    """As `utc audit`."""
    return audit_paths(_strings(paths))[0]


def _strings(paths: _Path | Iterable[_Path]) -> list[str]:
    return [
        os.fspath(each) for each in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]
