"""Run one output's code, with the tools and emulators that it needs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from checkgen.behaviour import outputs
from checkgen.behaviour.checks import was_as_wrong, with_checked_code
from checkgen.behaviour.cpu.cpus import cpu_of
from checkgen.behaviour.runs import Reference
from checkgen.behaviour.verdict import Verdict
from checkgen.filecheck.directives import Directive
from utc.runner.shell import Shell


def judged(
    output: str,
    reference: Reference,
    names: Collection[str],
    shell: Shell,
    old: Mapping[str, Sequence[Directive]],
) -> list[Verdict]:
    def told_apart(verdict: Verdict) -> Verdict:
        name, checks = verdict.function, old.get(verdict.function, ())
        if verdict.behaviour != "wrong" or not checks:
            return verdict
        if not reference.backend:
            return replace(verdict, was_wrong=was_as_wrong(reference, name, checks, output))
        earlier = with_checked_code(output, name, checks)
        if not earlier or _verdicts(earlier, reference, [name], shell) != [verdict]:
            return verdict
        # One counterexample in common may hide a new bug on other arguments.
        [beyond] = _verdicts(output, reference, [name], shell, earlier)
        return replace(verdict, was_wrong=beyond.behaviour == "tested")

    return list(map(told_apart, _verdicts(output, reference, names, shell)))


def _verdicts(
    output: str, reference: Reference, names: Collection[str], shell: Shell, earlier: str = ""
) -> list[Verdict]:
    if not (reference.backend and cpu_of(reference.backend.triple)):
        return outputs.verdicts(reference, output, names, earlier=earlier)
    # The emulator and the reader of object files are slow to load.
    from utc.runner.emulators.host import Tools

    with Tools(shell, reference.backend) as host:
        return outputs.verdicts(reference, output, names, host, earlier)
