"""Checks for assembly."""

from collections.abc import Sequence

from checkgen.code.assembly import cut_assembly, cut_selection_dump
from checkgen.code.triples import target_of, triple_of
from checkgen.filecheck.spelling import escape_openers
from checkgen.repair.generated.fallbacks import Fallback
from checkgen.repair.generated.formats import scrub
from checkgen.repair.generated.formats.unstable import OpcodeNumbers
from checkgen.repair.generated.model import Function, Job, OutputFormat, Run, Site
from checkgen.testfile.languages.ir import module_triple


def target_triple(run: Run, job: Job) -> str:
    stages = run.command.producers
    if piped := module_triple(run.tool_input):
        # What earlier stages named is in the module by now, spelled as they saw fit.
        return triple_of([run.command.compiler or stages[-1]], piped)
    return triple_of(
        stages, module_triple(job.test.text) or job.options.default_march or job.default_triple
    )


class Assembly(OutputFormat):
    def __init__(self, job: Job, runs: Sequence[Run]) -> None:
        super().__init__(job, runs)
        self._opcodes = OpcodeNumbers(like_the_script=any(run.managed for run in runs))

    def cut(self, run: Run, known_names: Sequence[str]) -> list[Function]:
        if any(stage.value("debug-only") == "isel" for stage in run.command.producers):
            target, found = target_of(""), cut_selection_dump(run.output)
        else:
            triple = target_triple(run, self.job)
            target, found = target_of(triple), cut_assembly(run.output, triple, known_names)
        options = self.job.options
        functions = []
        for name, label, raw, position, uncut in found:
            raw = uncut if uncut and self.job.may_complete(run) else raw
            filtered = scrub.apply_filters(escape_openers(raw), options.filters)
            whole = scrub.strip_line_ends(
                target.scrub(scrub.normalise_blanks(filtered), options, self.job.release)
            )
            body, loose = scrub.cut_stress_test(name, whole), target.loosen(whole)
            span = slice(position, run.output.find(raw, position) + len(raw))
            functions.append(Function(name, body, label, position, (), loose, span, bool(uncut)))
        return functions

    def reconcile(self, kept: Function, new: Function) -> Function | None:
        same = new.original and new.original == kept.original
        return kept._replace(body=new.original) if same else None

    def likeness(self, function: Function) -> str:
        return function.original or function.body

    def block(
        self, function: Function, prefix: str, visible: Sequence[str], site: Site, tight: bool
    ) -> list[str]:
        lead = f"{site.marker} {prefix}"
        label = escape_openers(function.label)
        if tight:
            label = f"{{{{^(.* )?}}}}{label}" if label[-1] == "(" else f"{{{{^(_|\\.L?)?}}}}{label}"
        checks = [f"{lead}-LABEL: {label}"]
        lines = scrub.body_lines(function.body)
        if self.job.options.filtered:
            following = f"{lead}:  "
        else:
            following = f"{lead}-NEXT:  "
            checks += [f"{lead}:       {line}" for line in lines[:1]]
            del lines[:1]
        if "<MC" in function.body:
            if Fallback.STRICT_VARIABLES in self.job.fallbacks:
                self._opcodes.define_anew()
            lines = [self._opcodes.as_variables(line, prefix, visible) for line in lines]
        empty = f"{lead}-EMPTY:"
        checks += [following + line if line else empty for line in lines]
        return checks
