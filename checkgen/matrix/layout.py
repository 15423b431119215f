"""Which file each cell goes to, and the text of each file before it has checks."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from checkgen.matrix.cells import MatrixCell, module_text
from checkgen.matrix.spec import Command, Spec, SpecTarget, fill
from checkgen.testfile.file import TestFile

_STAMP = re.compile(
    r"^(?:;|//) utc matrix wrote (.+) from (.+)\. Edit the spec, not this file\.$", re.M
)
_REJECTS = re.compile(r"^(?:;|//) ptxas rejects each of these functions for: (.+)\.$", re.M)
_WARNINGS = re.compile(r"\A(?:.*warning: .*\n)+")
_LONGEST_TAG = 48


class Refusal(NamedTuple):
    """A command's failure on a cell."""

    target: str
    command: Command
    crashed: bool
    diagnostics: str
    """RUN lines with the same ones share their checks."""


class Tried(NamedTuple):
    """A cell, and what the tools made of it."""

    cell: MatrixCell
    refusals: Sequence[Refusal]
    rejected: Sequence[str]
    """The targets for which it compiles, but to PTX that ptxas rejects."""

    @property
    def compiles_for(self) -> tuple[str, ...]:
        failing = {refusal.target for refusal in self.refusals}
        return tuple(target for target in self.cell.targets if target not in failing)


class Draft(NamedTuple):
    path: str
    """From the spec's folder."""
    text: str
    """Without the stamp and the checks."""
    expects_errors: bool = False


def stamp(file_name: str, spec_path: str, comment: str) -> str:
    """The line that marks a file as a spec's. It holds the file's name, so no copy inherits it."""
    return (
        f"{comment} utc matrix wrote {file_name} from {spec_path}. Edit the spec, not this file.\n"
    )


def stamped_by(text: str, file_name: str) -> str:
    """The path, from the file's folder, of the spec that wrote it; else an empty string."""
    found = _STAMP.search(text)
    return found[2] if found and found[1] == file_name else ""


def recorded_rejections(test: TestFile) -> set[tuple[str, str]]:
    """The pairs of function and target that an output file says ptxas rejects."""
    found = _REJECTS.search(test.text)
    functions = test.functions if found else []
    return {
        (function.name, target)
        for function in functions
        if found
        for target in found[1].split(", ")
    }


def ptxas_features(ptx: str) -> list[str]:
    """The lit features of a ptxas that can verify this output; none if it is not PTX."""
    version = re.search(r"^\.version (\d+\.\d+)", ptx, re.M)
    cpu = re.search(r"^\.target (sm_\w+)", ptx, re.M)
    if not (version and cpu):
        return []
    narrow = not re.search(r"^\.address_size 64", ptx, re.M)
    return [f"ptxas-{cpu[1]}", f"ptxas-isa-{version[1]}", *(["ptxas-ptr32"] if narrow else [])]


def drafts(
    spec: Spec, path: str, tried: Sequence[Tried], gates: Mapping[str, Sequence[str]]
) -> Iterator[Draft]:
    """The files for the cells of one `output`. `gates` has each NVPTX target's lit features.

    Every RUN line compiles the whole of its file, so cells share one only if they compile for
    the same targets.
    """
    stem = path.removesuffix(spec.suffix)
    wanted = [t.name for t in spec.targets if any(t.name in trial.cell.targets for trial in tried)]
    description = _description(spec, [trial.cell for trial in tried], wanted)
    groups: dict[tuple[tuple[str, ...], tuple[str, ...]], list[MatrixCell]] = {}
    for trial in tried:
        if targets := trial.compiles_for:
            rejected = tuple(target for target in targets if target in trial.rejected)
            groups.setdefault((targets, rejected), []).append(trial.cell)
    main = max((targets for targets, _ in groups), key=len, default=())
    for (targets, rejected), cells in groups.items():
        name, notes = stem, []
        if left_out := [target for target in wanted if target not in targets]:
            differ = "differ, " if any(cell.variant for cell in cells) else ""
            notes.append(
                f"These functions {differ}are excluded or fail for: {', '.join(left_out)}."
            )
        if targets != main:
            name += _tag("not", left_out) if len(left_out) < len(targets) else _tag("only", targets)
        if rejected:
            name += _tag("ptxas-rejects", rejected if len(targets) > 1 else ())
            notes.append(f"ptxas rejects each of these functions for: {', '.join(rejected)}.")
        chosen = [target for target in spec.targets if target.name in targets]
        runs = [*_check_runs(chosen), *_ptxas_runs(chosen, gates, rejected)]
        yield Draft(
            name + spec.suffix, _file(spec, runs, [*description, *notes], module_text(cells))
        )
    if failing := [trial for trial in tried if trial.refusals]:
        yield Draft(f"{stem}-errors{spec.suffix}", _error_test(spec, failing, description), True)


def _tag(word: str, targets: Sequence[str]) -> str:
    names = "-".join(targets)
    if len(names) > _LONGEST_TAG:
        names = f"{targets[0]}-etc-{hashlib.sha256(names.encode()).hexdigest()[:6]}"
    return f"-{word}-{names}".rstrip("-")


def _description(spec: Spec, cells: Sequence[MatrixCell], targets: Sequence[str]) -> list[str]:
    """The spec's description, with the labels that all these cells have in common."""
    cell_labels = [cell.point.labels for cell in cells]
    labels = {
        axis: ", ".join(dict.fromkeys(own[axis] for own in cell_labels)) for axis in spec.axes
    }
    return fill(spec.description.text, labels | {"target": ", ".join(targets)}).strip().splitlines()


def _prefix(name: str) -> str:
    prefix = re.sub(r"^SM_(?=\d)", "SM", re.sub(r"[^-\w]", "_", name, flags=re.A).upper())
    # FileCheck would read these endings as the kind of a directive.
    prefix = re.sub(r"-(?=(?:NOT|NEXT|SAME|DAG|LABEL|EMPTY|COUNT)\b)", "_", prefix)
    # And lit or FileCheck would obey these.
    return re.sub(r"(?:^COM|RUN|DEFINE|XFAIL|REQUIRES|UNSUPPORTED)$", r"\g<0>_", prefix)


def _invocation(command: Command, source: str = "%s", output: str = "") -> str:
    if command.tool == "clang":
        is_implied = command.stage.args.count("-S") > command.flags.split().count("-S")
        textual = "-S " if is_implied else ""
        reading = f"- -o {output or '-'} < {source}"
        return f"{command.program} {command.flags} {textual}-x {command.language} {reading}"
    textual = "-S " if command.tool == "opt" and "-S" not in command.stage.args else ""
    words = f"{command.program} < {source} {textual}{command.flags}".rstrip()
    return f"{words} -o {output}" if output else words


def _check_runs(targets: Sequence[SpecTarget]) -> Iterator[str]:
    mixed = len({command.prints_ir for target in targets for command in target.commands}) > 1
    for as_ir in (False, True):
        for target in targets:
            prefix = _prefix(f"{target.name}-IR" if mixed and as_ir else target.name)
            for command in target.commands:
                if command.prints_ir == as_ir:
                    yield f"{_invocation(command)} | FileCheck %s --check-prefixes={prefix}"


def _ptxas_runs(
    targets: Sequence[SpecTarget], gates: Mapping[str, Sequence[str]], rejected: Sequence[str]
) -> Iterator[str]:
    for target in targets:
        for command in target.commands:
            if not command.prints_ir and (features := gates.get(target.name)):
                verify = "not %ptxas-verify" if target.name in rejected else "%ptxas-verify"
                yield f"%if {' && '.join(features)} %{{ {_invocation(command)} | {verify} %}}"


def _error_test(spec: Spec, failing: Sequence[Tried], description: Sequence[str]) -> str:
    """One `split-file` part for each cell, because an error may name no function or end the run."""
    runs, parts = ["split-file %s %t"], []
    prefixes: dict[str, str] = {}
    for cell, refusals, _ in failing:
        part = "-".join(filter(None, (cell.point.name, cell.variant))) + spec.suffix
        parts.append(f"{spec.comment}--- {part}\n{module_text([cell])}")
        for _, command, crashed, diagnostics in refusals:
            if diagnostics not in prefixes:
                # clang has often warned of something before it fails.
                words = _WARNINGS.sub("", diagnostics) if command.tool == "clang" else diagnostics
                prefixes[diagnostics] = error_prefix(words, set(prefixes.values()))
            fails = "not --crash" if crashed else "not"
            runs.append(
                f"{fails} {_invocation(command, f'%t/{part}', '/dev/null')} 2>&1"
                f" | FileCheck %s --check-prefix={prefixes[diagnostics]}"
            )
    note = "These cells do not compile. A RUN line fails once its cell does."
    return _file(spec, runs, [*description, note], "\n".join(parts))


def error_prefix(diagnostics: str, taken: Collection[str]) -> str:
    """A new prefix, made of the first words of a diagnostic."""
    cause = re.sub(
        r"^.*(?:error|ERROR): (?:.*in function .*\): )?", "", diagnostics.partition("\n")[0]
    )
    stem = _prefix("_".join(re.findall(r"[A-Za-z]+", cause)[:3]) or "fails")
    return next(name for n in count(1) if (name := f"{stem}_{n}" if n > 1 else stem) not in taken)


def pinned_programs(spec: Spec) -> list[str]:
    return sorted(
        {
            command.program
            for target in spec.targets
            for command in target.commands
            if command.release
        }
    )


def _file(spec: Spec, runs: Sequence[str], comments: Sequence[str], code: str) -> str:
    requires = "".join(f"{spec.comment} REQUIRES: {program}\n" for program in pinned_programs(spec))
    sections = (
        requires + "".join(f"{spec.comment} RUN: {run}\n" for run in runs),
        "".join(f"{spec.comment} {line}".rstrip() + "\n" for line in comments),
        code,
    )
    return "\n".join(filter(None, sections))
