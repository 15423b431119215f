"""Carry out `-i`, `--accept` and `--reject`. This loads review, which a plain update can spare."""

import argparse
from collections.abc import Sequence
from functools import partial

from utc.commands.fix.chosen import mend_by_choice, update_by_choice
from utc.commands.fix.decide import Decide, deciding_by_names
from utc.commands.mend.results import MendRequest, MendResult
from utc.commands.request import FileResult, Request
from utc.report.prompt import ask
from utc.report.update import with_progress


def decider(arguments: argparse.Namespace, tests: Sequence[str], risky: bool) -> Decide:
    if arguments.interactive:
        return ask
    return deciding_by_names(tests, arguments.accept, arguments.reject, risky)


def update(
    paths: Sequence[str], request: Request, arguments: argparse.Namespace
) -> tuple[list[FileResult], bool]:
    decide = decider(arguments, paths, risky=True)
    return update_by_choice(paths, request, decide, partial(with_progress, total=len(paths)))


def mend(
    paths: Sequence[str], request: MendRequest, arguments: argparse.Namespace
) -> list[MendResult]:
    progress = partial(with_progress, total=len(paths), doing="Mending")
    return mend_by_choice(paths, request, decider(arguments, paths, request.risky), progress)
