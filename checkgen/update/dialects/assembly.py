"""Checks for assembly."""

import re
from collections import defaultdict
from collections.abc import Sequence

from checkgen.targets.assembly import cut_assembly, cut_selection_dump
from checkgen.targets.triples import target_of, triple_of
from checkgen.testfile.languages.ir import module_triple
from checkgen.update.dialects import scrub
from checkgen.update.model import Dialect, Function, Job, Run, Site
from checkgen.update.repairs import Repair

_MC_NUMBER = re.compile(r"((?:#|//)\s*<(?:MCInst #|MCOperand Reg:))(\d+)(?=[>\s]|$)")


def target_triple(run: Run, job: Job) -> str:
    stages = run.command.producers
    if piped := module_triple(run.tool_input):
        # What earlier stages named is in the module by now, spelled as they saw fit.
        return triple_of([run.command.compiler or stages[-1]], piped)
    return triple_of(
        stages, module_triple(job.test.text) or job.options.default_march or job.default_triple
    )


class Assembly(Dialect):
    def __init__(self, job: Job, runs: Sequence[Run]) -> None:
        super().__init__(job, runs)
        self._mc_names: dict[str, dict[str, str]] = {"MCINST": {}, "MCREG": {}}
        self._mc_defined: defaultdict[str, set[str]] = defaultdict(set)

    def cut(self, run: Run, known_names: Sequence[str]) -> list[Function]:
        if any(stage.value("debug-only") == "isel" for stage in run.command.producers):
            target, found = target_of(""), cut_selection_dump(run.output)
        else:
            triple = target_triple(run, self.job)
            target, found = target_of(triple), cut_assembly(run.output, triple, known_names)
        options = self.job.options
        functions = []
        for name, label, raw, position in found:
            filtered = scrub.apply_filters(scrub.escape_openers(raw), options.filters)
            whole = scrub.strip_line_ends(
                target.scrub(scrub.normalise_blanks(filtered), options, self.job.release)
            )
            loose = target.loosen(whole)
            functions.append(
                Function(name, scrub.cut_stress_test(name, whole), label, position, (), loose)
            )
        return functions

    def reconcile(self, kept: Function, new: Function) -> Function | None:
        same = new.original and new.original == kept.original
        return kept._replace(body=new.original) if same else None

    def block(
        self, function: Function, prefix: str, visible: Sequence[str], site: Site, tight: bool
    ) -> list[str]:
        lead = f"{site.marker} {prefix}"
        label = scrub.escape_openers(function.label)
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
            lines = self._name_mc_numbers(lines, prefix, visible)
        empty = f"{lead}-EMPTY:"
        checks += [following + line if line else empty for line in lines]
        return checks

    def _name_mc_numbers(self, lines: list[str], prefix: str, visible: Sequence[str]) -> list[str]:
        """`-asm-show-inst` prints enumeration values, which change with every new opcode."""
        if Repair.STRICT_VARIABLES in self.job.repairs:
            self._mc_defined.clear()

        def variable(found: re.Match[str]) -> str:
            stem = "MCINST" if found[1].endswith("#") else "MCREG"
            names = self._mc_names[stem]
            name = names.setdefault(found[2], f"{stem}{len(names) + 1}")
            if any(name in self._mc_defined[each] for each in visible):
                return f"{found[1]}[[#{name}]]"
            self._mc_defined[prefix].add(name)
            return f"{found[1]}[[#{name}:]]"

        return [_MC_NUMBER.sub(variable, line) for line in lines]
