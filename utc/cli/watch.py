"""`utc fix --watch`: show what would change, and write on a key press."""

import argparse
import os
import time
from collections.abc import Sequence

from utc.cli.common import chosen_tests, tool_words
from utc.commands.fix.batch import conclude, diagnose_all
from utc.commands.fix.decide import Decide, deciding_by_names
from utc.commands.fix.diagnose import Diagnosis
from utc.commands.fix.watch import Watched
from utc.commands.selection import Selection, has_run_line
from utc.report.fix import report_fixes
from utc.report.keys import has_keys, next_key
from utc.report.prompt import ask
from utc.report.terminal import say
from utc.report.update import with_progress


def diagnosed(chosen: Selection, paths: Sequence[str], jobs: int) -> list[Diagnosis]:
    finished = with_progress(diagnose_all(paths, chosen.setup, jobs), len(paths), "Running")
    by_path = {each.path: each for each in finished}
    return [by_path[path] for path in paths]


def watch(arguments: argparse.Namespace) -> int:
    """Ends on `q`, with the status of the last round."""
    known: dict[str, Diagnosis] = {}
    while True:
        watched, chosen = Watched(), chosen_tests(arguments, has_run_line)
        watched.add_tests(chosen.paths)
        due = [path for path in chosen.paths if path not in known]
        known |= {each.path: each for each in diagnosed(chosen, due, arguments.jobs)}
        found = [known[path] for path in chosen.paths]
        watched.add_programs({path for each in found for path in each.programs})
        say(f"\n[{time.strftime('%X')}]")
        if not _Round(arguments, found, tool_words(chosen.setup)).lasts_until_a_change(watched):
            return int(any(each.outcome not in ("passing", "skipped") for each in found))
        changed = watched.changed()
        is_rebuilt = not changed.issubset(chosen.paths)
        known = {
            path: each for path, each in known.items() if not is_rebuilt and path not in changed
        }


class _Round:
    def __init__(
        self, arguments: argparse.Namespace, found: Sequence[Diagnosis], tool_words: Sequence[str]
    ) -> None:
        self._arguments, self._found, self._tool_words = arguments, found, tool_words
        self._offers = [each.offer for each in found if each.offer]
        tests = [each.path for each in found]
        self._decide = deciding_by_names(
            tests, arguments.accept, arguments.reject, arguments.risky, is_watching=True
        )

    def lasts_until_a_change(self, watched: Watched) -> bool:
        """False if the user quits."""
        self._report(self._decide, write=False)
        folders = list(filter(os.path.isdir, self._arguments.paths))
        ticks = watched.ticks(folders, lambda path: os.path.isfile(path) and has_run_line(path))
        while key := next_key(ticks, self._invitation()):
            if key == "q":
                return False
            # What is on offer was made by a compiler that may be gone.
            if self._offers and not watched.changed():
                self._act_on(key)
        return True

    def _act_on(self, key: str) -> None:
        if key in "yw":
            self._report(self._decide, write=True)
        elif key == "i":
            self._report(ask, write=True)
        elif key == "d":
            self._report(self._decide, write=False, want_diff=True)

    def _report(self, decide: Decide, write: bool, want_diff: bool = False) -> None:
        rulings = decide(self._offers)
        results = [conclude(each, rulings, write, want_diff) for each in self._found]
        report_fixes(results, self._arguments.format, write, self._tool_words)

    def _invitation(self) -> str:
        keys = "y writes this, i asks about each change, d shows the diff, " * bool(self._offers)
        return f"Watching: {keys}q quits." if has_keys() else "Watching. No terminal: no writing."
