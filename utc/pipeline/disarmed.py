"""Name the passing tests whose `-NOT` a run's rewrites leave unable to match."""

from collections.abc import Sequence
from contextlib import suppress

from checkgen.problems import Message, Problem
from checkgen.testfile.file import TestFile
from checkgen.verify.negatives import bans_on
from checkgen.words import quote
from utc.pipeline.result import Result
from utc.runner.script import possible_runs
from utc.system import files


def with_disarmed_named(results: Sequence[Result]) -> list[Result]:
    """A word counts as retired if it became another, and no test that passes now expects it."""
    successors = {
        rewrite.old[0]: rewrite.new[0]
        for result in results
        for change in result.accepted
        for rewrite in change.rewrites
        if rewrite.kind in ("opcode", "text") and len(rewrite.old) == len(rewrite.new) == 1
    }
    bans: dict[str, list[tuple[int, str, str]]] = {}
    for result in results if successors else ():
        if result.outcome in ("unchanged", "repaired"):
            with suppress(Problem):
                test = files.read(result.path)
                test = TestFile.parse(result.new, test.suffix) if result.new else test
                words = [word for word in successors if word in test.text]
                found, expected = bans_on(words, test, possible_runs(test)) if words else ([], ())
                successors = {old: new for old, new in successors.items() if old not in expected}
                bans[result.path] = found if result.outcome == "unchanged" else []
    named = []
    for result in results:
        warnings = (
            Message(
                "warning",
                f"{quote(pattern)} is forbidden here, but may never be printed again",
                line,
                f"In other tests, {quote(word)} became {quote(successors[word])}. Forbid that too.",
            )
            for line, pattern, word in bans.get(result.path, ())
            if word in successors
        )
        named.append(result._replace(messages=(*result.messages, *warnings)))
    return named
