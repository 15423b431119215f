"""Why tests still fail, with each cause once: what it is, where, and what to do next."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import Literal, NamedTuple

from checkgen.change.changes import FunctionChange, by_risk
from checkgen.problems import Message
from checkgen.review.causes import id_of
from checkgen.review.direction import is_weakening
from checkgen.review.results import RUN_LINES
from checkgen.words import counted
from utc.commands.fix import fix_outcome, still_fails
from utc.pipeline.result import Result
from utc.report.changes import brief_diff, risk_summary, title
from utc.report.results import held_back, messages_of, reason_of
from utc.report.wording import first_of

Heading = Literal[
    "Miscompiled", "Held back as weaker", "Crashes", "Held back", "Rejected by a tool",
    "Left to you", "Cannot run", "Rejected by you",
]  # fmt: skip

_NOISE = re.compile(
    r"^.*?\.(?:cpp|h):\d+: .*?: (?=Assertion)|^(?:(?:\S+|fatal error|LLVM ERROR): (?=.* ))+"
    r"|\b0x[\da-f]{10,}:? ?"
)
_INSTANCE = re.compile(r"`[^`]*`|\(.*?\)|[%@$][\w.]+|[\w.]*(?:/|::|\d)\S*")
_LONGEST = 160
_NO_CHECKS = "no check strings found"
_FURTHER_RUN_LINES = re.compile(r"(?:, RUN line _ _)+")


class Cause(NamedTuple):
    id: str
    heading: Heading
    summary: str
    tests: list[str]
    message: tuple[str, Message]
    """A test, and all that is said of this cause there."""
    example: Sequence[str]
    step: Sequence[str]
    """The command for the next step, without its tests."""


def causes_of(results: Sequence[Result]) -> list[Cause]:
    """Each test that still fails is under at least one."""
    held = {
        change: result.path
        for result in results
        for change, decision in result.decisions.items()
        if decision == "held" and change.flags
    }
    found = [_of_risk(id_, own, held) for id_, own in by_risk(list(held)).items()]
    alike: dict[Hashable, list[tuple[Result, Message]]] = {}
    for result in filter(still_fails, results):
        if result.outcome != "held" or result.path not in held.values():
            message = reason_of(result)
            alike.setdefault(_essence(result, message), []).append((result, message))
    failures = (_of_failure(id_of(essence), own) for essence, own in alike.items())
    return [*found, *sorted(failures, key=lambda cause: -len(cause.tests))]


def _of_risk(
    id_: str, changes: Sequence[FunctionChange], tests: dict[FunctionChange, str]
) -> Cause:
    first = min(changes, key=lambda change: len(brief_diff(change)))
    heading: Heading = "Held back as weaker" if is_weakening(first.gravest) else "Held back"
    step = ["utc", "fix", "--accept", id_]
    if first.miscompiled:
        heading, step = "Miscompiled", ["utc", "validate"]
    changes = [first, *(change for change in changes if change is not first)]
    functions = [title(own) for own in changes if own.function[:1] not in ("", "(")]
    where = f"; in {first_of(functions, 1)}" if functions else ""
    is_all_said = (
        first.miscompiled or first.gravest.sort == "diagnostic" or first.function == RUN_LINES
    )
    return Cause(
        id_,
        heading,
        risk_summary(changes) + where,
        list(dict.fromkeys(map(tests.__getitem__, changes))),
        (first.path, held_back(first)),
        [] if is_all_said else brief_diff(first),
        step,
    )


def _said(result: Result, message: Message) -> str:
    failure = result.failure
    if not (failure and failure.stage and failure.complaint) or failure.stage.expect != "success":
        return message.cause.removeprefix("still failing: ")
    complaint = _NOISE.sub("", failure.complaint).rstrip(", ")
    return f"{failure.stage.program}: {complaint[:_LONGEST]}{'…' * (len(complaint) > _LONGEST)}"


def _essence(result: Result, message: Message) -> Hashable:
    if result.outcome == "rejected" and message.severity != "error":
        return "rejected"
    said = _said(result, message) + _NO_CHECKS * (_NO_CHECKS in message.cause + message.detail)
    return fix_outcome(result), said if "Assertion" in said else without_instances(said)


def without_instances(text: str) -> str:
    """Without the names, paths and numbers that differ from one test to the next."""
    return _FURTHER_RUN_LINES.sub("", _INSTANCE.sub("_", text))


def _of_failure(id_: str, failures: Sequence[tuple[Result, Message]]) -> Cause:
    result, message = failures[0]
    blame = result.failure and result.failure.blame
    heading: Heading = "Left to you"
    said = _said(result, message)
    step = ["utc", "fix", "-i" if result.choices else "-v"]
    if blame == "compiler":
        heading = "Crashes"
    elif blame in ("option", "input"):
        heading = "Rejected by a tool"
    elif fix_outcome(result) == "cannot-run":
        heading = "Cannot run"
    elif result.outcome == "rejected":
        heading, step = "Rejected by you", ["utc", "fix", "-i"]
    elif any(function.behaviour == "wrong" for function in result.functions):
        heading, step = "Miscompiled", ["utc", "validate"]
    elif _NO_CHECKS in message.cause + message.detail:
        step, said = ["utc", "update"], "it has no checks yet"
    summary = said + (f", on `{result.culprit}`" if result.culprit else "")
    tests = [own.path for own, _ in failures]
    return Cause(id_, heading, summary, tests, (result.path, message), (), step)


def remarks(results: Sequence[Result]) -> Iterator[tuple[str, Message]]:
    """The warnings and notes on the tests that pass, each sort once."""
    alike: dict[str, list[tuple[str, Message]]] = {}
    for result in results:
        if not still_fails(result) and result.outcome != "skipped":
            for message in messages_of(result):
                alike.setdefault(without_instances(message.cause), []).append(
                    (result.path, message)
                )
    for (path, message), *others in alike.values():
        more = {other for other, _ in others} - {path}
        likewise = f"; likewise in {counted(len(more), 'more test')}" if more else ""
        yield path, message._replace(cause=message.cause + likewise)
