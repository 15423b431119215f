"""`utc fix --watch`: show what would change, and write on a key press."""

import argparse
import os
import time
from collections.abc import Sequence

from utc.cli.common import chosen_tests
from utc.cli.selecting import manner_of, proposed, write_by_asking
from utc.cli.selecting_options import replacements
from utc.commands.fix import FIX, still_fails
from utc.commands.selection import has_run_line
from utc.pipeline.request import Request
from utc.pipeline.result import Result
from utc.pipeline.select import selecting_by_names, write_selected
from utc.report.fix import report_fixes
from utc.report.keys import has_keys, next_key
from utc.report.terminal import say
from utc.runner.project import Workspace
from utc.system.watching import Watched


def watch(arguments: argparse.Namespace) -> int:
    """Ends on `q`, with the status of the last round."""
    known: dict[str, Result] = {}
    while True:
        watched, chosen = Watched(), chosen_tests(arguments, has_run_line, distrusts_record=True)
        watched.add_tests(chosen.paths)
        due = [path for path in chosen.paths if path not in known]
        request = Request(validate=not arguments.no_validate, jobs=arguments.jobs)
        request = request._replace(replacements=replacements(arguments))
        known |= {result.path: result for result in proposed(due, FIX, request, chosen.workspace)}
        found = [known[path] for path in chosen.paths]
        watched.add_programs({path for result in found for path in result.programs})
        say(f"\n[{time.strftime('%X')}]")
        if not _Round(arguments, found, request, chosen.workspace).lasts_until_a_change(watched):
            return int(any(still_fails(result) or result.outcome == "repaired" for result in found))
        changed = watched.changed()
        is_rebuilt = not changed.issubset(chosen.paths)
        known = {
            path: result for path, result in known.items() if not is_rebuilt and path not in changed
        }


class _Round:
    def __init__(
        self,
        arguments: argparse.Namespace,
        found: Sequence[Result],
        request: Request,
        workspace: Workspace,
    ) -> None:
        self._arguments, self._found, self._workspace = arguments, found, workspace
        self._request = request
        self._has_changes = any(result.outcome == "repaired" for result in found)
        tests = [result.path for result in found]
        self._select = selecting_by_names(
            tests, arguments.accept, arguments.reject, arguments.risky, is_watching=True
        )

    def lasts_until_a_change(self, watched: Watched) -> bool:
        """False if the user quits."""
        self._report(write=False)
        folders = list(filter(os.path.isdir, self._arguments.paths))
        ticks = watched.ticks(folders, lambda path: os.path.isfile(path) and has_run_line(path))
        while key := next_key(ticks, self._invitation()):
            if key == "q":
                return False
            # The changes were made by a compiler that may be gone.
            if self._has_changes and not watched.changed():
                self._act_on(key)
        return True

    def _act_on(self, key: str) -> None:
        if key in "yw":
            self._report(write=True)
        elif key == "i":
            results = write_by_asking(self._found, FIX, self._request, self._workspace)
            report_fixes(results, manner_of(self._arguments, True))
        elif key == "d":
            self._report(write=False, want_diff=True)

    def _report(self, write: bool, want_diff: bool = False) -> None:
        results = write_selected(
            self._found, self._select, Request(write, want_diff=want_diff), self._workspace
        )
        report_fixes(results, manner_of(self._arguments, write))

    def _invitation(self) -> str:
        keys = (
            "y writes this, i asks about each change, d shows the diff, "
            if self._has_changes
            else ""
        )
        return f"Watching: {keys}q quits." if has_keys() else "Watching. No terminal: no writing."
