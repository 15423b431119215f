"""Which runs are tested line by line, and what becomes of the file as a whole."""

import re
from collections.abc import Callable, Sequence

from checkgen.problems import Problem, Skip
from checkgen.testfile.file import TestFile
from checkgen.testfile.options import Options
from checkgen.testfile.runs import CheckRun
from checkgen.update.dialects import unstable
from checkgen.update.dialects.plain import Listing
from checkgen.update.kinds.mc.lines import CheckedLines, is_test
from checkgen.update.kinds.mc.results import OPENS_BLOCK
from checkgen.update.kinds.mc.template import expand_template
from checkgen.update.merge import Outputs
from checkgen.update.model import Body, Dialect, Gap, Job, Kind, Question, Run, Site, Source
from checkgen.update.repairs import Repair

_MARKERS = {".s": "//", ".txt": "#"}
_RUN_LINE = re.compile(r"\s*(?:;|#|//)\s*RUN:")
_OBJECT = re.compile(r"-filetype[= ]obj")


class McLines(Dialect):
    line_by_line = True


class McListing(Listing):
    """The whole output, where lines cannot be tested one by one."""


class McKind(Kind):
    name = "mc"
    script = "update_mc_test_checks.py"
    tool = "llvm-mc"
    flags = ("--tool", "--default-march", "--unique", "--sort")
    dialect = McLines

    def regenerate(self, job: Job, source: Source) -> Body:
        if job.test.suffix not in _MARKERS:
            raise Skip("an MC test must be a .s or .txt file")
        try:
            return _regenerate(job, source)
        except Problem:
            listed = [_as_listing(job, run) for run in job.runs if run.dialect is McLines]
            runs = [run for run in listed if run]
            if not runs or len(runs) < len(listed):
                raise
            runs += (run for run in job.runs if run.dialect is not McLines)
            return _regenerate(job._replace(runs=runs), source)

    def manages(self, stages: Sequence[str], options: Options) -> bool:
        is_its_tool = stages[0].removeprefix("not ").split()[0] in ("llvm-mc", options.tool)
        return is_its_tool and not _OBJECT.search(stages[0])

    def managed_dialect(self, test: TestFile, run: CheckRun, own: Sequence[str]) -> type[Dialect]:
        return McListing if OPENS_BLOCK.search(test.text) and not run.expects_failure else McLines

    def unmanaged_dialect(self, test: TestFile, run: CheckRun, same_tool: bool) -> type[Dialect]:
        makes_object = any(stage.value("filetype") == "obj" for stage in run.producers)
        return self.managed_dialect(test, run, ()) if same_tool and not makes_object else McListing

    def runs_to_capture(self, runs: Sequence[Run]) -> Sequence[Run]:
        return [run for run in runs if run.dialect is McListing]

    def repairs(self, in_use: Repair, allow_losses: bool) -> list[Repair]:
        return [Repair.DIAGNOSTICS_ONLY, Repair.ANY_ORDER]


def _regenerate(job: Job, source: Source) -> Body:
    marker = _MARKERS[job.test.suffix]
    lines, enabled, options = source.lines, [], job.options
    for index in range(len(lines)):
        options = source.changes.get(index, options)
        enabled.append(options.enabled)
    template = expand_template(lines, source.numbers) if marker == "//" else None
    if template:
        lead, tests = template
        _require_only_its_tests(job, source, tests)
        lines = [*lines[:lead], *(line for test in tests for line in ("", test))]
        enabled = [index >= lead for index in range(len(lines))]

    by_line = job._replace(runs=[run for run in job.runs if run.dialect is McLines])
    checked = CheckedLines(by_line, lines, enabled, marker)
    body = checked.body(replaced=job.prefixes)
    if job.options.unique or job.options.sort:
        rank = checked.encoded if marker == "#" else lambda line: ""
        body = body._replace(lines=_rearranged(body.lines, marker, job.options, rank))
    body = body._replace(rewrites_source=bool(template) or job.options.unique or job.options.sort)
    return _with_listings(body, job._replace(runs=job.kind.runs_to_capture(job.runs)), marker)


def _require_only_its_tests(job: Job, source: Source, tests: Sequence[str]) -> None:
    """All that follows a template is discarded, which is safe only once it has been generated."""
    known = set(tests)
    for number, line in () if job.test.header else zip(source.numbers, source.lines, strict=True):
        if is_test(line, "//") and line not in known:
            raise Problem("the template would replace this line", number, "Add it to INSTS=.")


def _as_listing(job: Job, run: Run) -> Run | None:
    """The run with its whole output, if its lines do work together."""
    stages = run.command.step.stages[:-1]
    if run.command.input_file or not job.may_complete(run):
        return None
    [answer] = job.ask([Question(run, stages, may_fail=True)])
    run = run._replace(dialect=McListing, output=answer.stdout)
    return None if answer.status else run._replace(output=unstable.marked(run, job.test))


def _with_listings(body: Body, job: Job, marker: str) -> Body:
    """Checks on whole outputs go at the end, where they move no line."""
    if not job.runs:
        return body
    table, site = Outputs(job, job.test), Site("", job.options, marker)
    lines, used = "\n".join(body.lines).rstrip("\n").split("\n"), set()
    for function, prefix, _ in table.choose(""):
        lines += ["", *table.dialects[McListing].block(function, prefix, (), site, tight=False)]
        used.add(prefix)
    old = frozenset(each.prefix for each in job.test.directives(job.prefixes) if not each.is_stub)
    gaps = [Gap("", run, old_prefixes=old) for run in job.runs if used.isdisjoint(run.prefixes)]
    return body._replace(
        lines=lines, used=body.used | used, gaps=[*body.gaps, *gaps], completed=frozenset(used)
    )


def _rearranged(
    lines: list[str], marker: str, options: Options, rank: Callable[[str], str]
) -> list[str]:
    """Drop repeated tests or sort them. A unit is a paragraph, known by its first test line."""

    def key(unit: str) -> str:
        keys = (line for line in unit.split("\n") if is_test(line, marker) or _RUN_LINE.match(line))
        return next(keys, "")

    def place(unit: str) -> tuple[bool, str]:
        return not _RUN_LINE.match(key(unit)), rank(key(unit)) or key(unit) or unit.split("\n")[0]

    units = "\n".join(lines).split("\n\n")
    if options.unique:
        first = {key(unit) or index: unit for index, unit in reversed(list(enumerate(units)))}
        units = [first.pop(key(u) or i) for i, u in enumerate(units) if (key(u) or i) in first]
    return "\n\n".join(sorted(units, key=place) if options.sort else units).split("\n")
