"""Checks for what opt's analyses print."""

import re
from collections.abc import Sequence

from checkgen.filecheck.spelling import escape_openers, without_addresses
from checkgen.repair.generated.formats import scrub
from checkgen.repair.generated.model import Function, Job, OutputFormat, Run, Site
from checkgen.testfile.releases import Change

_VPLAN = "VPlan for loop in "
# Each way of printing: what separates the pieces, and how a piece names its function.
_PIECES = (
    (re.compile("Printing analysis "), re.compile(r"'[^'\n]*' for function '(.+)':\n")),
    (re.compile("(?:LV|LDist|HashRecognize): Checking a loop in "), re.compile(r"'([^'\n]+)'.*\n")),
    (re.compile(_VPLAN), re.compile(r"'([^'\n]+)'.*\n")),
)
_ANY_OPENING = re.compile(r"""^[A-Za-z].* [Ff]unction:? +['"@]?([^\s'":]+)['"]?:?$""", re.M)
_COMMENT = re.compile(r"[ \t]*;.*")
_ADDRESS = re.compile(r"0x[0-9a-f]+(?=\)?:)")
_GROUP_ADDRESS = re.compile(r"(?<=group)0x[0-9a-f]+(?![^,()}\]:\s])")
_VPLAN_VALUE = re.compile(r"(?<=vp<)%(\d+)(?=>(?![^,()}\]:\s]))")


class Analysis(OutputFormat):
    closes_blocks = True

    def __init__(self, job: Job, runs: Sequence[Run]) -> None:
        super().__init__(job, runs)
        self._groups: dict[str, str] = {}

    def cut(self, run: Run, known_names: Sequence[str]) -> list[Function]:
        text = run.output
        separator, naming = next((each for each in _PIECES if each[0].search(text)), _PIECES[0])
        is_vplan = separator.pattern == _VPLAN
        marks = list(separator.finditer(text))
        functions = []
        for mark, end in zip(
            marks, [*(each.start() for each in marks[1:]), len(text)], strict=False
        ):
            if named := naming.match(text, mark.end(), end):
                raw = re.sub(r"\A\s*\n", "", text[named.end() : end])
                body = scrub.apply_filters(escape_openers(raw), self.job.options.filters)
                body = body.removesuffix("\n") if is_vplan else scrub.collapse_blanks(body)
                label = f"{_VPLAN * is_vplan}'{named[1]}'"
                position = text.rfind("\n", 0, mark.start()) + 1
                functions.append(
                    Function(named[1], scrub.cut_stress_test(named[1], body), label, position)
                )
        return functions

    def reconcile(self, kept: Function, new: Function) -> Function | None:
        return new if self.likeness(kept) == self.likeness(new) else None

    def likeness(self, function: Function) -> str:
        return _COMMENT.sub("", function.body)

    def block(
        self, function: Function, prefix: str, visible: Sequence[str], site: Site, tight: bool
    ) -> list[str]:
        lead = f"{site.marker} {prefix}"
        checks = [f"{lead}-LABEL: {self._label(function, tight)}"]
        for line in scrub.body_lines(self._generalised(function.body)):
            restarts = "VPlan" in line and self.job.release.has(Change.VPLAN)
            directive = ":" if restarts or self.job.options.filtered else "-NEXT:"
            checks.append(f"{lead}{directive}  {line}" if line.strip() else f"{lead}-EMPTY:")
        return [*checks, site.marker] if len(checks) > 1 else checks

    def _label(self, function: Function, tight: bool) -> str:
        return f"{{{{^.* (function|in) }}}}{function.label}" if tight else function.label

    def _generalised(self, body: str) -> str:
        release = self.job.release
        defined = set()

        def variable(name: str, pattern: str) -> str:
            spelled = f"[[{name}]]" if name in defined else f"[[{name}:{pattern}]]"
            defined.add(name)
            return spelled

        def group(address: re.Match[str]) -> str:
            name = self._groups.setdefault(address[0], f"GRP{len(self._groups) + 1}")
            return variable(name, "0x[0-9a-f]+")

        if release.has(Change.VPLAN):
            body = _VPLAN_VALUE.sub(lambda found: variable(f"VP{found[1]}", "%[0-9]+"), body)
        named = _GROUP_ADDRESS if release.has(Change.ADDRESSES_STAY) else _ADDRESS
        return without_addresses(named.sub(group, body))


class OtherAnalysis(Analysis):
    """Any printer that opens each function with a line that ends in its name."""

    def cut(self, run: Run, known_names: Sequence[str]) -> list[Function]:
        text, known = run.output, set(known_names)
        marks = [each for each in _ANY_OPENING.finditer(text) if each[1] in known]
        ends = [*(each.start() for each in marks[1:]), len(text)]
        functions = []
        for mark, end in zip(marks, ends, strict=False):
            raw = escape_openers(text[mark.end() + 1 : end].rstrip())
            body = scrub.collapse_blanks(scrub.apply_filters(raw, self.job.options.filters))
            functions.append(Function(mark[1], body, escape_openers(mark[0]), mark.start()))
        return functions

    def likeness(self, function: Function) -> str:
        """Some printers say all they have to say in comments."""
        return function.body

    def _label(self, function: Function, tight: bool) -> str:
        return function.label + "{{$}}" * function.label.endswith(function.name)
