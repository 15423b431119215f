"""The messages about one test, the same for `update`, `mend` and `fix`."""

from collections.abc import Iterator, Sequence
from itertools import chain

from checkgen.change.changes import FunctionChange
from checkgen.problems import Message, has_errors
from checkgen.words import counted
from utc.pipeline.result import Result
from utc.pipeline.validate import naming
from utc.report.changes import brief_diff, mended_lines, risks, title

_MOST_ERRORS = 5
_MOST_SHOWN = 8


def messages_of(result: Result) -> tuple[Message, ...]:
    if result.outcome in ("held", "rejected") and result.decisions and not result.accepted:
        return (*_flagged(result), *_rejected(result))  # Its warnings are about the new text.
    return (*_flagged(result), *_rejected(result), *_first_few(result), *_certain(result))


def reason_of(result: Result) -> Message:
    """Why a test still fails."""
    errors = (message for message in messages_of(result) if message.severity == "error")
    return next(chain(errors, _rejected(result), result.messages))


def _flagged(result: Result) -> Iterator[Message]:
    for change, decision in result.decisions.items():
        if change.flags and decision == "held":
            yield held_back(change)
        elif change.flags and decision == "accepted":
            yield Message("warning", f"accepted {title(change)}: {risks(change)}", change.line)


def held_back(change: FunctionChange) -> Message:
    advice = "If the new output is right, --risky applies it; -i asks."
    if change.miscompiled:
        advice = f"To record that, add {naming(change.path, *change.miscompiled)}."
    detail = "\n".join([*_shortened(brief_diff(change)), advice])
    return Message("error", f"held back {title(change)}: {risks(change)}", change.line, detail)


def _rejected(result: Result) -> Iterator[Message]:
    rejected = [change for change, decision in result.decisions.items() if decision == "rejected"]
    if titles := list(dict.fromkeys(title(change) for change in rejected)):
        named = ", ".join(titles[:_MOST_SHOWN])
        if titles[_MOST_SHOWN:]:
            named += f" and {len(titles) - _MOST_SHOWN:,} more"
        detail = "Its other changes were accepted." if result.accepted else ""
        cause = f"still failing: the change to {named} was rejected"
        yield Message("note", cause, rejected[0].line, detail)


def _first_few(result: Result) -> Sequence[Message]:
    """Where hand-written checks are left, later errors often follow from the first."""
    shown, rest = result.messages[:_MOST_ERRORS], result.messages[_MOST_ERRORS:]
    if not (result.change and has_errors(shown) and has_errors(rest)):
        return result.messages
    return [*shown, Message("note", f"and {counted(len(rest), 'more error')}", rest[0].line)]


def _certain(result: Result) -> Iterator[Message]:
    edits = mended_lines(result.change) if result.change and result.outcome == "failing" else ()
    if certain := [edit for edit in edits if not edit.flags]:
        heading = f"{counted(len(certain), 'edit')} {'were' if certain[1:] else 'was'} certain"
        diff = [line for edit in certain for line in edit.as_diff()]
        yield Message("note", heading, certain[0].line, "\n".join(_shortened(diff)))


def _shortened(lines: Sequence[str]) -> Sequence[str]:
    more = len(lines) - _MOST_SHOWN
    return [*lines[:_MOST_SHOWN], f"... and {more:,} more lines"] if more > 0 else lines
