"""`update` and `mend` with a say in each change: all is proposed before anything is written."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from checkgen.choice.model import Offer
from checkgen.choice.offer import mended_offer
from checkgen.problems import Message
from checkgen.testfile.conflicts import require_no_conflict
from utc.commands.fix.decide import Decide, apply
from utc.commands.fix.diagnose import offer_of_update
from utc.commands.mend.batch import mend_files
from utc.commands.mend.results import MendRequest, MendResult
from utc.commands.request import FileResult, Request, Subject
from utc.commands.update.batch import killed, over_files
from utc.commands.update.one_file import as_message, draft_update
from utc.runner.project import Projects
from utc.runner.script import possible_runs
from utc.system import files
from utc.system.workers import Pool

_Item = TypeVar("_Item")
Progress = Callable[[Iterator[_Item]], Iterator[_Item]]


def update_by_choice(
    paths: Sequence[str],
    request: Request,
    decide: Decide,
    progress: Progress[tuple[FileResult, Offer | None]],
) -> tuple[list[FileResult], bool]:
    """The results in order, and whether every change was accepted."""

    def draft(
        subject: Subject, projects: Projects, pool: Pool, scratch: str
    ) -> tuple[FileResult, Offer | None]:
        result, old, edits = draft_update(subject, request, projects, pool, scratch)
        if not edits:
            return result, None
        try:
            require_no_conflict(old.text, "It is settled whole: run a plain update on it.")
            project = projects.for_test(subject.path)
            return result, offer_of_update(subject.path, old, old.edited(edits), edits, project)
        except Exception as error:
            return result._replace(status="failed", messages=(as_message(error),)), None

    subjects = [Subject(path) for path in paths]
    drafts = over_files(subjects, request.setup, request.jobs, draft, lambda s: (killed(s), None))
    by_path = {result.path: (result, offer) for result, offer in progress(drafts)}
    rulings = decide([offer for path in paths if (offer := by_path[path][1])])
    results = []
    for result, offer in map(by_path.__getitem__, paths):
        if offer:
            applied = apply(offer, rulings, request.write, request.want_diff)
            result = result._replace(messages=result.messages + applied.messages, diff=applied.diff)
            if applied.is_refused or (applied.accepted and request.write):
                result = result._replace(status="failed" if applied.is_refused else "updated")
        results.append(result)
    return results, all(each == "accepted" for each in rulings.values())


def mend_by_choice(
    paths: Sequence[str], request: MendRequest, decide: Decide, progress: Progress[MendResult]
) -> list[MendResult]:
    stamps = {path: files.stamp(path) for path in paths}
    dry_run = request._replace(write=False, risky=True, want_diff=False)
    results = {each.path: each for each in progress(mend_files(paths, dry_run))}
    offers = []
    for path in (each for each in paths if results[each].status == "stale"):
        if files.stamp(path) == stamps[path]:
            test = files.read(path)
            offers.append(mended_offer(path, test, possible_runs(test), results[path].edits))
        else:
            message = Message("error", "this file changed while the tools ran", 1, "Run again.")
            results[path] = MendResult(path, "failed", (message,))
    rulings = decide(offers)
    for offer in offers:
        applied, result = (
            apply(offer, rulings, request.write, request.want_diff),
            results[offer.path],
        )
        flags = {flag for each in result.edits for flag in each.flags}
        others = tuple(each for each in result.messages if each.cause not in flags)
        result = result._replace(messages=applied.messages + others, diff=applied.diff)
        if not applied.is_whole:
            result = result._replace(status="failed" if applied.is_refused else "left")
        elif request.write:
            result = result._replace(status="mended")
        results[offer.path] = result
    return [results[path] for path in paths]
