"""Run the code that a test's RUN lines print, and hold it against the test's input."""

import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence

from checkgen.behaviour.runs import Reference, reference_of
from checkgen.behaviour.verdict import Verdict, worst_of_each, worst_where_judged
from checkgen.behaviour.wording import detail
from checkgen.filecheck.directives import Directive
from checkgen.problems import Message, Problem
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun
from checkgen.words import as_argument, quote
from utc.pipeline.case import Case, Proposal
from utc.runner.shell import Shell
from utc.runner.testrun import TestRun

Checks = dict[str, list[Directive]]


def of_every_function(
    run: TestRun, commands: Iterable[CheckRun]
) -> tuple[list[Verdict], list[Problem]]:
    """And what kept a RUN line from printing."""
    compiling = (command for command in commands if not command.expects_failure)
    references = {command: reference_in(run, command) for command in compiling}
    outputs = _outputs(run, references)
    judged: list[Verdict] = []
    passed_over: list[Verdict] = []
    for command, reference in references.items():
        if isinstance(output := outputs[command], str):
            found = verdicts_on(output, reference, reference.functions, run.shell)
            (passed_over if reference.reason else judged).extend(found)
    problems = [got for got in outputs.values() if isinstance(got, Problem)]
    return worst_where_judged(judged, passed_over), problems


def of_changed_functions(case: Case, proposal: Proposal) -> list[Verdict]:
    run = proposal.run
    if case.owner or case.compared:
        # Nothing tells which of the functions such a file's lines are about.
        return of_every_function(*case.owner or (run, case.compared))[0]
    edited = [own for own in run.check_runs if not proposal.prefixes.isdisjoint(own.prefixes)]
    references = {command: reference_in(run, command) for command in edited}
    if all(reference.reason for reference in references.values()) and not proposal.hand_written:
        # To tell which RUN line each is under would take as long as the update.
        names = dict.fromkeys(edit.function for edit in proposal.edits if edit.function)
        return [v for own in edited[:1] for v in references[own].unknown(names)]
    verdicts: list[Verdict] = []
    for command, output in _outputs(run, references).items():
        reference = references[command]
        old, new = (_by_function(test, command) for test in (case.on_disk, run.test))
        changed = {name for name in old | new if _asserted(old, name) != _asserted(new, name)}
        # A hand-written check outside the functions may be about any of them.
        is_loose = proposal.hand_written and not changed.issubset(reference.functions)
        names = dict.fromkeys([*sorted(changed - {""}), *(reference.functions if is_loose else ())])
        if isinstance(output, str):
            verdicts += verdicts_on(output, reference, names, run.shell, old)
    return worst_of_each(verdicts)


def reference_in(run: TestRun, command: CheckRun) -> Reference:
    return reference_of(command, run.test, run.shell.default_triple)


def verdicts_on(
    output: str,
    reference: Reference,
    names: Collection[str],
    shell: Shell,
    old: Checks | None = None,
) -> list[Verdict]:
    """By the `old` checks, a function that was wrong already is told apart."""
    if reference.reason or not names:
        return reference.unknown(names)
    # What runs code takes as long to load as a small update does.
    from utc.pipeline.running import judged

    return judged(output, reference, names, shell, old or {})


def _outputs(
    run: TestRun, references: Mapping[CheckRun, Reference]
) -> dict[CheckRun, str | Problem]:
    """Nothing is run for an output of which nothing could be said."""
    due = [command for command, reference in references.items() if not reference.reason]
    captured = zip(due, run.capture(due), strict=True)
    return dict.fromkeys(references, "") | {
        command: got if isinstance(got, Problem) else got.output for command, got in captured
    }


def _by_function(test: TestFile, command: CheckRun) -> Checks:
    found: Checks = {}
    for directive, function, _ in test.checks(command.prefixes):
        found.setdefault(function, []).append(directive)
    return found


def _asserted(checks: Checks, name: str) -> list[tuple[str, str]]:
    return [(check.suffix, check.pattern) for check in checks.get(name, ())]


def to_hold_back(case: Case, proposal: Proposal, verdicts: Iterable[Verdict]) -> list[Verdict]:
    """A function that gets its first checks on request may be there to record a bug."""
    found = [verdict for verdict in verdicts if verdict.is_miscompile]
    if not found or case.policy.only_failing:
        return found
    prefixes = {prefix for run in proposal.run.original.check_runs for prefix in run.prefixes}
    checked = {check.function for check in case.on_disk.checks(prefixes)}
    return [verdict for verdict in found if verdict.function in checked]


def messages_on(case: Case, wrong: Iterable[Verdict], errors: Sequence[Verdict]) -> list[Message]:
    lines = {function.name: function.line for function in case.on_disk.functions}
    messages = []
    for verdict in wrong:
        name = verdict.function
        cause = f"{quote(name)} is miscompiled by RUN line {verdict.run_line}"
        said = detail(verdict)
        if verdict in errors and not case.policy.only_failing:
            said += f"\nTo record that, give `utc update` {naming(case.path, name)}."
        line = lines.get(name, 1)
        messages.append(Message("error" if verdict in errors else "warning", cause, line, said))
    return messages


def naming(path: str, *functions: str) -> str:
    """The options that accept a test with a miscompile in it."""
    names = map(as_argument, [path, *(f"{path}:{function}" for function in functions)])
    return f"`{shlex.join(word for name in names for word in ('--accept', name))}`"
