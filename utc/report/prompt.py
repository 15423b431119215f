"""Ask about changes in a terminal, with the keys of `git add -p`."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from checkgen.choice.ballot import Ballot, Reply, Topic
from checkgen.choice.model import FunctionChange, Offer
from checkgen.words import counted, printable, shown_path
from utc.commands.fix.decide import Rulings, with_changes
from utc.report.terminal import coloured, uses_colour
from utc.system import files

_KEYS: dict[str, tuple[Reply | None, str]] = {
    "y": ("yes", "accept this"),
    "n": ("no", "reject it: these functions keep their old checks"),
    "s": ("split", "split the group, and ask about each function"),
    "m": (None, "show more: every function, and its whole diff"),
    "k": ("back", "go back to the last question"),
    "a": ("all", "accept this and all the rest"),
    "q": ("quit", "quit: reject the rest, and write what was accepted"),
    "?": (None, "print this help"),
}
_OTHER_SPELLINGS: dict[str, str] = {"b": "k", "d": "q", "h": "?", "more": "m"} | {
    reply: key for key, (reply, _) in _KEYS.items() if reply
}
_MOST_LINES = 14
_MOST_NAMED = 3


def ask(offers: Sequence[Offer]) -> Rulings:
    ballot = Ballot([change for offer in offers for change in offer.changes])
    by_path = {offer.path: offer for offer in offers}
    while topic := ballot.topic:
        number, total = ballot.progress
        _show(["", *_wrapped(f"({number}/{total}) {_heading(topic)}")], "note")
        _show(_body(topic))
        keys = [k for k in _KEYS if (k != "s" or topic.members[1:]) and (k != "k" or number > 1)]
        while True:
            key = _read_key(f"{_question(topic)} [{','.join(keys)}]? ")
            if key in keys and (reply := _KEYS[key][0]):
                ballot.reply(reply)
                break
            if key == "m":
                _show(line for e in topic.members for line in _whole_diff(by_path[e.path], e))
            elif key:
                _show(f"{each} - {_KEYS[each][1]}" for each in keys)
    return ballot.rulings


def _read_key(question: str) -> str:
    """The end of the input counts as `q`. A word is not its first letter: `abort` is no `a`."""
    print(_styled(question, "note"), end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    key = line.strip().lower() if line else "q"
    return _OTHER_SPELLINGS.get(key, key)


def _heading(topic: Topic) -> str:
    if topic.edit:
        return f"{topic.edit.summary} [{topic.edit.id}]"
    if topic.sort == "equivalent":
        return "Equivalent: only names, registers, the schedule or the layout differ"
    first = topic.members[0]
    return f"Risky: {'; '.join(first.flags)}" if first.flags else _place(first)


def _body(topic: Topic) -> Iterator[str]:
    first, others = topic.members[0], len(topic.members) - _MOST_NAMED
    if topic.sort != "function":
        yield from (f"  in {_place(each)}" for each in topic.members[:_MOST_NAMED])
        yield from [f"  and {others:,} more"] * (others > 0)
    lines = topic.edit.example if topic.edit else first.brief
    yield from lines[:_MOST_LINES]
    if lines[_MOST_LINES:] or not (lines or topic.sort == "equivalent"):
        yield "  (m shows the whole diff)"


def _question(topic: Topic) -> str:
    tests = counted(len({each.path for each in topic.members}), "test")
    if topic.edit:
        return f"{counted(topic.edit.checks, 'check')} in {tests}: accept"
    return f"{counted(len(topic.members), 'function')} in {tests}: accept"


def _place(change: FunctionChange) -> str:
    return f"{shown_path(change.path)}:{change.line}: {change.title}"


def _whole_diff(offer: Offer, change: FunctionChange) -> list[str]:
    new = with_changes(offer._replace(along=()), [change])
    return [_place(change), *files.unified_diff("", offer.old, new).splitlines()[2:]]


def _wrapped(text: str) -> list[str]:
    width = shutil.get_terminal_size().columns
    return textwrap.wrap(printable(text), width, subsequent_indent="  ", break_on_hyphens=False)


def _show(lines: Iterable[str], style: str = "") -> None:
    for line in lines:
        print(_styled(printable(line), style or line[:1]), file=sys.stderr)


def _styled(text: str, style: str) -> str:
    return coloured(text, style) if uses_colour(sys.stderr) else text
