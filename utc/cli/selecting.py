"""Run the pipeline for a command whose changes are reviewed and selected before any is written."""

import argparse
from collections.abc import Sequence

from checkgen.testfile.edits import Edit
from utc.cli.common import choice_words, tool_setup, tool_words
from utc.cli.selecting_options import replacements
from utc.commands.selection import Selection
from utc.commands.update import UPDATE, FileResult, file_result
from utc.pipeline.assess import assess
from utc.pipeline.batch import repair_all
from utc.pipeline.case import Policy
from utc.pipeline.request import Request, Subject
from utc.pipeline.result import Result
from utc.pipeline.select import selecting_by_names, write_selected
from utc.report.fix import Manner
from utc.report.prompt import Conversation
from utc.report.results import messages_of
from utc.report.update import with_progress
from utc.runner.project import Workspace


def proposed(
    paths: Sequence[str], policy: Policy, request: Request, workspace: Workspace
) -> list[Result]:
    """In the order of the paths."""
    finished = repair_all([*map(Subject, paths)], policy, request, workspace)
    by_path = {result.path: result for result in with_progress(finished, len(paths), "Running")}
    return [by_path[path] for path in paths]


def selected(
    chosen: Selection, policy: Policy, request: Request, arguments: argparse.Namespace, risky: bool
) -> list[Result]:
    by_names = selecting_by_names(chosen.paths, arguments.accept, arguments.reject, risky)
    results = proposed(chosen.paths, policy, request, chosen.workspace)
    if arguments.interactive:
        return write_by_asking(results, policy, request, chosen.workspace)
    return write_selected(results, by_names, request, chosen.workspace)


def write_by_asking(
    results: Sequence[Result], policy: Policy, request: Request, workspace: Workspace
) -> list[Result]:
    known = frozenset(swap for result in results for swap in result.swaps)

    def retry(path: str, chosen: Sequence[Edit]) -> Result:
        again = request._replace(chosen=tuple(chosen))
        return next(repair_all([Subject(path)], policy, again, workspace, known))

    results, decisions = Conversation(results, retry).hold()
    return write_selected(results, lambda files: decisions, request, workspace)


def manner_of(arguments: argparse.Namespace, is_written: bool) -> Manner:
    """For the report of `fix`."""
    options = tool_words(tool_setup(arguments))
    # The blank keeps text that starts with a dash from being read as an option.
    for pair in replacements(arguments):
        options += ["--replace", *(f" {text}" if text[:1] == "-" else text for text in pair)]
    return Manner(arguments.format, is_written, arguments.verbose, options, choice_words(arguments))


def update(
    chosen: Selection, request: Request, arguments: argparse.Namespace
) -> tuple[list[FileResult], bool]:
    """The results, and whether no change was rejected. It holds back only miscompiles."""
    results = selected(chosen, UPDATE._replace(assess=assess), request, arguments, risky=True)
    told = [file_result(result)._replace(messages=messages_of(result)) for result in results]
    return told, all(result.outcome != "rejected" for result in results)
