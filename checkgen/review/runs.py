"""Which RUN line of the new test continues which of the old one."""

import re
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from checkgen.filecheck.directives import ANY_DIRECTIVE
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun, Stage, Step

_MOST_CANDIDATES = 16
"""How many of the next RUN lines for its tool and CPU may be a rewritten line's successor."""


class RunPair(NamedTuple):
    old: CheckRun | None
    new: CheckRun | None


def command(run: CheckRun) -> Hashable:
    """All that a RUN line does, apart from the choice of prefixes."""
    words = run.filecheck.without("check-prefix", "check-prefixes").args[1:]
    options = (word.lstrip("-") for word in words if "allow-unused-prefixes" not in word)
    return run.producers, tuple(sorted(options))


def pair_runs(old: Sequence[CheckRun], new: Sequence[CheckRun]) -> list[RunPair]:
    """Pair by command, else by prefixes, else by likeness. The order in the file is no guide."""
    pairs: list[RunPair] = []
    keys: tuple[Callable[[CheckRun], Hashable], ...] = (
        lambda run: (command(run), frozenset(run.prefixes)),
        command,
        lambda run: frozenset(run.prefixes),
    )
    for key in keys:
        waiting: dict[Hashable, list[CheckRun]] = {}
        for run in new:
            waiting.setdefault(key(run), []).append(run)
        left = []
        for run in old:
            if successors := waiting.get(key(run)):
                pairs.append(RunPair(run, successors.pop(0)))
            else:
                left.append(run)
        old = left
        new = sorted((run for runs in waiting.values() for run in runs), key=lambda run: run.line)
    unpaired: dict[Hashable, list[CheckRun]] = {}
    for run in new:
        unpaired.setdefault(_setting(run), []).append(run)
    kept = {key(pair.old): pair.new for key in keys[:2] for pair in pairs if pair.old}
    orphans = []
    for run in old:
        alike = unpaired.get(_setting(run))
        if twin := kept.get(keys[0](run)) or kept.get(command(run)):
            pairs.append(RunPair(run, twin))  # A duplicate went.
        elif alike:
            words = _words(run)
            likeness = [len(words & _words(candidate)) for candidate in alike[:_MOST_CANDIDATES]]
            pairs.append(RunPair(run, alike.pop(likeness.index(max(likeness)))))
        else:
            orphans.append(run)
    by_rest: dict[Hashable, list[CheckRun]] = {}
    for run in (run for runs in unpaired.values() for run in runs):
        by_rest.setdefault(_without_cpu(run), []).append(run)
    for run in orphans:  # Its CPU may have been given another name.
        successors = by_rest.get(_without_cpu(run))
        pairs.append(RunPair(run, successors.pop(0) if successors else None))
    pairs += [RunPair(None, run) for runs in by_rest.values() for run in runs]
    return sorted(pairs, key=lambda pair: [run.line for run in reversed(pair) if run])


def _without_cpu(run: CheckRun) -> Hashable:
    return tuple(stage.without("mcpu", "target-cpu", "offload-arch") for stage in run.producers)


def _words(run: CheckRun) -> set[str]:
    return {word for stage in run.producers for word in stage.words}.union(run.prefixes)


def _setting(run: CheckRun) -> Hashable:
    """A RUN line for another tool, architecture or processor is no likely successor."""
    return tuple(
        (
            stage.program,
            stage.value("mtriple", "triple", "march").partition("-")[0],
            stage.value("mcpu", "target-cpu"),
        )
        for stage in run.producers
    )


def assumed_runs(test: TestFile) -> list[CheckRun]:
    """For a test whose harness calls FileCheck itself: one for each prefix, with `CHECK` in all."""
    found = re.findall(rf"^[^\w\n]+[ \t]{ANY_DIRECTIVE}", test.text, re.M)
    prefixes = {prefix for prefix, suffix, _ in found if suffix or prefix.startswith("CHECK")}
    for revisions in re.findall(r"^//@ *revisions:(.*)", test.text, re.M):  # Rust's.
        prefixes |= {prefix for prefix, _, _ in found}.intersection(revisions.split())
    others = sorted(prefixes - {"CHECK"}) or prefixes
    lists = [tuple(dict.fromkeys(("CHECK", own))) for own in others]
    stages = (Stage(("FileCheck", f"--check-prefixes={','.join(own)}")) for own in lists)
    steps = (Step(1, 1, "", (stage,)) for stage in stages)
    return [CheckRun(step, own, "", "", ()) for step, own in zip(steps, lists, strict=True)]
