"""Ask about changes in a terminal, with the keys of `git add -p`."""

import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from checkgen.change.changes import Decision, FileChange, FunctionChange, groups_of
from checkgen.change.prompt import Prompt, Question, Reply
from checkgen.problems import Problem
from checkgen.review.causes import causes
from checkgen.testfile.edits import Edit
from checkgen.words import counted, printable, shown_path
from utc.pipeline.result import Result
from utc.pipeline.select import offered
from utc.report.changes import as_diff, brief_diff, reach, risk_summary, title
from utc.report.results import reason_of
from utc.report.terminal import coloured, uses_colour
from utc.report.wording import rewrite_title
from utc.system import editor, files

_REPLIES: dict[str, Reply] = {
    "y": "yes", "n": "no", "s": "split", "k": "back", "a": "all", "q": "quit",
}  # fmt: skip
_EDIT = "edit the test at this place, and then try it again"
_KEYS = {
    "y": "accept this",
    "n": "reject it: these functions keep their old checks",
    "s": "split this, and ask about each part",
    "m": "show more: every function, and its whole diff",
    "e": _EDIT,
    "k": "go back to the last question",
    "a": "accept this and all the rest, but for miscompiles",
    "q": "quit: reject the rest, and write what was accepted",
}
_KEYS_FOR_FAILURES = {"e": _EDIT, "n": "leave this test", "q": "leave the rest of these tests"}
_OTHER_SPELLINGS = {"b": "k", "d": "q", "h": "?", "more": "m", "edit": "e"} | {
    str(reply): key for key, reply in _REPLIES.items()
}
_MOST_LINES = 14
_MOST_NAMED = 3


class Conversation:
    """First the doubtful checks, then the changes, and last the tests that are left to a person."""

    def __init__(
        self, results: Sequence[Result], retry: Callable[[str, Sequence[Edit]], Result]
    ) -> None:
        """`retry` takes a test, and the edits that the user has chosen for it."""
        self._results, self._retry = {result.path: result for result in results}, retry
        self._prompt = Prompt(())
        self._has_quit = False

    def hold(self) -> tuple[list[Result], Mapping[FunctionChange, Decision]]:
        doubtful = [path for path, result in self._results.items() if result.choices]
        self._go_through(doubtful)
        self._prompt = Prompt(self._changes())
        self._ask_about_changes()
        failing = (own for own in self._results.values() if own.outcome == "failing")
        left = [result.path for result in failing if result.path not in doubtful]
        if left and not self._has_quit:
            keys = {"y": "show each, to edit it or leave it", "n": "leave them"}
            _show([""])
            if _key(f"No repair for {counted(len(left), 'test')}: go through them", keys) == "y":
                self._go_through(left)
                self._prompt.start_anew(self._changes())
                self._ask_about_changes()
        return list(self._results.values()), self._prompt.decisions

    def _changes(self) -> list[FunctionChange]:
        return [change for file in offered(self._results.values()) for change in file.functions]

    def _go_through(self, paths: Sequence[str]) -> None:
        for path in paths:
            chosen: list[Edit] = []
            while (result := self._results[path]).outcome in ("failing", "error"):
                key, edits, line = _ask_about_failure(result)
                if key == "q":
                    return
                if key == "n":
                    break
                if key == "e":
                    chosen = []
                    _edit(path, line)
                else:
                    chosen = [own for own in chosen if own.line != edits[key].line] + [edits[key]]
                self._results[path] = self._retry(path, chosen)

    def _ask_about_changes(self) -> None:
        prompt = self._prompt
        while question := prompt.question:
            number, total = prompt.progress
            _show(["", *_wrapped(f"({number}/{total}) {_heading(question)}")], "note")
            _show(_body(question))
            idle = "s" * (len(question.members) == 1) + "k" * (not prompt.can_go_back)
            keys = {key: meaning for key, meaning in _KEYS.items() if key not in idle}
            while (key := _key(_request(question), keys)) == "m":
                by_path = {file.path: file for file in offered(self._results.values())}
                for member in question.members:
                    _show(_whole_diff(by_path[member.path], member))
            if key == "e":
                self._edit_at(question.members[0])
            else:
                prompt.reply(_REPLIES[key])
                self._has_quit = key in "aq"

    def _edit_at(self, change: FunctionChange) -> None:
        results = self._results.values()
        test = next(own.path for own in results if change.path in (f.path for f in offered([own])))
        _edit(change.path, change.line)
        self._results[test] = self._retry(test, ())
        self._go_through([test])
        self._prompt.start_anew(self._changes())


def _ask_about_failure(result: Result) -> tuple[str, dict[str, Edit], int]:
    """The key, the edits by their keys, and the line that was asked about."""
    message = reason_of(result)
    candidates = result.choices[0].candidates if result.choices else ()
    if result.choices:
        message = result.choices[0].message._replace(detail="")
    _show(["", *message.render(result.path).splitlines()])
    edits = {}
    for number, (printed, edit) in enumerate(candidates, 1):
        edits[str(number)] = edit
        _show([f"  {number}  {printed}", f"+ {edit.lines[0].strip()}"])
    keys = dict.fromkeys(edits, "the check means this line") | _KEYS_FOR_FAILURES
    return _key("Which line, or edit" if edits else "Edit it", keys), edits, message.line


def _edit(path: str, line: int) -> None:
    try:
        editor.edit(path, line)
    except Problem as problem:
        _show([str(problem)], "error")


def _key(request: str, keys: Mapping[str, str]) -> str:
    """The end of the input counts as `q`. A word is not its first letter: `abort` is no `a`."""
    while True:
        asked = f"{request} [{','.join(keys)},?]? "
        print(_styled(asked, "note"), end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        key = _OTHER_SPELLINGS.get(typed := line.strip().lower() if line else "q", typed)
        if key in keys or key == "q":
            return key
        if key:
            _show(f"{letter} - {meaning}" for letter, meaning in keys.items())


def _heading(question: Question) -> str:
    first = question.members[0]
    match question.sort:
        case "edit":
            return f"{rewrite_title(question.cause.rewrite)} [{question.cause.id}]"
        case "equivalent":
            return "Equivalent: only names, registers, the schedule or the layout differ"
        case "unflagged":
            return "No flag: `utc fix` would write these unasked; s asks about each edit"
        case "risky":
            return f"Risky: {risk_summary(question.members)} [{first.risk}]"
        case "function":
            return _place(first)


def _body(question: Question) -> Iterator[str]:
    members = question.members
    if question.sort == "unflagged":
        found = sorted(causes(groups_of(members)), key=lambda cause: -cause.whole.tests)
        yield from (f"  {rewrite_title(own.rewrite)}: {reach(own)}" for own in found[:_MOST_LINES])
        return
    if question.sort != "function":
        yield from (f"  in {_place(member)}" for member in members[:_MOST_NAMED])
        if members[_MOST_NAMED:]:
            yield f"  and {len(members) - _MOST_NAMED:,} more"
    if question.sort == "edit":
        lines = list(as_diff(question.cause.groups[0].example.rows))
    else:
        lines = brief_diff(members[0])
    yield from lines[:_MOST_LINES]
    if lines[_MOST_LINES:] or not (lines or question.sort == "equivalent"):
        yield "  (m shows the whole diff)"


def _request(question: Question) -> str:
    tests = counted(len({member.path for member in question.members}), "test")
    if question.sort == "edit":
        return f"{counted(question.cause.whole.checks, 'check')} in {tests}: accept"
    return f"{counted(len(question.members), 'function')} in {tests}: accept"


def _place(change: FunctionChange) -> str:
    return f"{shown_path(change.path)}:{change.line}: {title(change)}"


def _whole_diff(file: FileChange, change: FunctionChange) -> list[str]:
    new = file._replace(along=()).with_only([change])
    return [_place(change), *files.unified_diff("", file.old, new).splitlines()[2:]]


def _wrapped(text: str) -> list[str]:
    width = shutil.get_terminal_size().columns
    return textwrap.wrap(printable(text), width, subsequent_indent="  ", break_on_hyphens=False)


def _show(lines: Iterable[str], style: str = "") -> None:
    for line in lines:
        print(_styled(printable(line), style or line[:1]), file=sys.stderr)


def _styled(text: str, style: str) -> str:
    return coloured(text, style) if uses_colour(sys.stderr) else text
