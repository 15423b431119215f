"""Judge the new checks of each changed function against the input beside them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

from checkgen.behaviour.checks import modules_for, verdict_on_checks, was_as_wrong
from checkgen.behaviour.runs import reference_of
from checkgen.behaviour.verdict import Reason, Verdict, worst
from checkgen.filecheck.directives import Directive
from checkgen.review.flags import Flag
from checkgen.review.results import COSMETIC, Comparison, FileReview, FunctionReview
from checkgen.review.runs import pair_runs
from checkgen.review.snapshot import Snapshot
from checkgen.testfile.runs import CheckRun


def with_behaviour(file: FileReview, old: Snapshot, new: Snapshot) -> FileReview:
    return file._replace(functions=tuple(map(_Judge(old, new).judged, file.functions)))


class _Judge:
    def __init__(self, old: Snapshot, new: Snapshot) -> None:
        self._old, self._new = old, new
        self._earlier = {pair.new: pair.old for pair in pair_runs(old.runs, new.runs)}
        self._reference = cache(partial(reference_of, test=new.test))

    def judged(self, function: FunctionReview) -> FunctionReview:
        name = function.name
        if function.change in (*COSMETIC, "removed"):
            reason: Reason = "missing" if function.change == "removed" else "cosmetic"
            return function._replace(verdict=Verdict(name, "unknown", reason=reason))
        verdicts, comparisons = [], []
        for comparison in function.comparisons:
            own = list(self._verdicts(name, comparison))
            flags = [Flag("miscompiled", "wrong", verdict=v) for v in own if v.is_miscompile]
            comparisons.append(comparison._replace(flags=(*flags[:1], *comparison.flags)))
            verdicts += own
        verdict = worst(verdicts or [Verdict(name, "unknown", reason="incomplete")])
        if not verdict.is_miscompile:
            return function._replace(verdict=verdict)
        flags = [Flag("miscompiled", "wrong", verdict=verdict), *function.flags]
        return function._replace(
            verdict=verdict, flags=tuple(flags), comparisons=tuple(comparisons)
        )

    def _verdicts(self, name: str, comparison: Comparison) -> Iterator[Verdict]:
        """The RUN lines of a comparison assert the same, so one speaks for those like it."""
        runs = [run for run in self._new.runs if run.line in comparison.run_lines]
        for run in runs[:1] if comparison.change not in COSMETIC else ():
            reference, checks = self._reference(run), _checks(self._new, run, name)
            verdict = verdict_on_checks(reference, name, checks)
            if verdict.behaviour == "wrong" and (earlier := self._earlier.get(run)):
                output = next(modules_for(reference, name, checks))
                before = (
                    reference_of(earlier, self._old.test),
                    name,
                    _checks(self._old, earlier, name),
                )
                verdict = replace(verdict, was_wrong=was_as_wrong(*before, output))
            yield verdict


def _checks(snapshot: Snapshot, run: CheckRun, name: str) -> list[Directive]:
    directives = (check.directive for check in snapshot.functions.get(name, ()))
    return [directive for directive in directives if directive.prefix in run.prefixes]
