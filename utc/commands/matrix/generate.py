"""Bring the files of one spec up to date, or say how they are not."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing

from checkgen.matrix.layout import Draft, pinned_programs, recorded_rejections
from checkgen.matrix.spec import Spec
from checkgen.problems import Message, Problem
from checkgen.repair.generated.kinds import KINDS
from checkgen.testfile.options import Setting, parse_settings
from utc.commands.lowering.verdicts import Assembler
from utc.commands.matrix.outputs import output_path, require_ownership, stamp_for, written_earlier
from utc.commands.matrix.trial import Trial
from utc.commands.specs.load import Matrix, find_specs, load_matrix
from utc.commands.update import FileResult, update_files
from utc.pipeline.request import Request, Subject
from utc.runner.project import Workspace
from utc.system import files
from utc.system.workers import Pool
from utc.workspace import ptxas


def generate(
    paths: Sequence[str], request: Request, workspace: Workspace, use_ptxas: bool = True
) -> Iterator[FileResult]:
    """For specs and folders of them. Never raises for a bad spec: every outcome is a result."""
    for path in dict.fromkeys(paths):
        specs = list(find_specs(path)) if os.path.isdir(path) else [path]
        if not specs:
            yield FileResult(path, "failed", (Message("error", "this folder holds no spec"),))
        for spec in specs:
            try:
                yield from list(_generate(load_matrix(spec), request, workspace, use_ptxas))
            except Problem as problem:
                yield FileResult(problem.path or spec, "failed", (problem.message,))


def _generate(
    matrix: Matrix, request: Request, workspace: Workspace, use_ptxas: bool
) -> Iterator[FileResult]:
    settings = _settings(matrix.spec)
    earlier = written_earlier(matrix)
    recorded = {pair for path in earlier for pair in recorded_rejections(files.read(path))}
    project = workspace.for_test(matrix.path)
    if lacking := project.tools.lacking_pinned(pinned_programs(matrix.spec)):
        yield FileResult(matrix.path, "skipped", (Message("note", f"skipped: it needs {lacking}"),))
        return
    program = ptxas.find_ptxas() if use_ptxas else None
    assembler = Assembler(program, project.timeout) if program else None
    with closing(project.shell(matrix.path, Pool(request.jobs))) as shell:
        trial = Trial(matrix, shell, assembler, recorded)
        drafts = {output_path(matrix, draft.path): draft for draft in trial.drafts()}
    for path in drafts:
        require_ownership(path, matrix)
    yield from (FileResult(path, "", (message,)) for path, message in trial.warnings)
    if request.write:
        _make_folders(list(drafts), matrix.spec)
    results = sorted(_update(drafts, matrix, request, workspace, settings))
    yield from results
    # After a failure, an old file may be the only one that still checks its cells.
    if all(result.status != "failed" for result in results):
        current = set(map(os.path.realpath, drafts))
        left_over = (path for path in earlier if os.path.realpath(path) not in current)
        yield from (
            _remove(path) if request.write else FileResult(path, "left-over") for path in left_over
        )


def _settings(spec: Spec) -> tuple[Setting, ...]:
    tools = {command.tool for target in spec.targets for command in target.commands}
    kind = "clang" if not spec.is_ir else "opt" if tools == {"opt"} else "llc"
    flags = KINDS[kind].flags or ()
    try:
        return parse_settings(spec.update_args.text, flags, spec.update_args.line)
    except Problem as problem:
        _, cause, line, detail = problem.message
        raise Problem(cause.replace("UTC_ARGS", "`update-args`"), line, detail) from None


def _make_folders(paths: list[str], spec: Spec) -> None:
    for folder in filter(None, map(os.path.dirname, paths)):
        try:
            os.makedirs(folder, exist_ok=True)
        except OSError as error:
            raise Problem(f"cannot make {folder}: {error.strerror}", spec.output.line) from None


def _update(
    drafts: dict[str, Draft],
    matrix: Matrix,
    request: Request,
    workspace: Workspace,
    settings: tuple[Setting, ...],
) -> Iterator[FileResult]:
    request = request._replace(fix_prefixes=True)
    # A filter that is meant for code would hide the diagnostics of an error test.
    requests = {False: request._replace(merge_prefixes=True, settings=settings), True: request}
    for expects_errors, fitting in requests.items():
        targets = [
            Subject(path, stamp_for(path, matrix) + draft.text)
            for path, draft in drafts.items()
            if draft.expects_errors == expects_errors
        ]
        for result in update_files(targets, fitting, workspace):
            if result.status == "stale" and not os.path.exists(result.path):
                result = result._replace(status="missing")
            yield result._replace(status="failed") if result.status == "skipped" else result


def _remove(path: str) -> FileResult:
    try:
        os.unlink(path)
    except OSError as error:
        return FileResult(
            path, "failed", (Message("error", f"cannot remove it: {error.strerror}"),)
        )
    return FileResult(path, "removed")
