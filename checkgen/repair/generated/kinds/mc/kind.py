"""Which runs are tested line by line, and what becomes of the file as a whole."""

import re
from collections.abc import Callable, Sequence

from checkgen.problems import Problem, Skip
from checkgen.repair.generated.fallbacks import Fallback
from checkgen.repair.generated.formats import unstable
from checkgen.repair.generated.formats.plain import Listing
from checkgen.repair.generated.kinds.mc.lines import CheckedLines, is_test
from checkgen.repair.generated.kinds.mc.results import OPENS_BLOCK, REPEATS
from checkgen.repair.generated.kinds.mc.template import expand_template
from checkgen.repair.generated.merge import Outputs
from checkgen.repair.generated.model import (
    Body,
    Gap,
    Job,
    Kind,
    OutputFormat,
    Question,
    Run,
    Site,
    Source,
)
from checkgen.testfile.file import TestFile
from checkgen.testfile.header import adopted_prefixes
from checkgen.testfile.options import Options
from checkgen.testfile.runs import CheckRun

_MARKERS = {".s": "//", ".txt": "#"}
_RUN_LINE = re.compile(r"\s*(?:;|#|//)\s*RUN:")
_OBJECT = re.compile(r"-filetype[= ]obj")


class McLines(OutputFormat):
    line_by_line = True


class McListing(Listing):
    """The whole output, where lines cannot be tested one by one."""


class McKind(Kind):
    name = "mc"
    script = "update_mc_test_checks.py"
    tool = "llvm-mc"
    flags = ("--tool", "--default-march", "--unique", "--sort")
    output_format = McLines

    def regenerate(self, job: Job, source: Source) -> Body:
        if job.test.suffix not in _MARKERS:
            raise Skip("an MC test must be a .s or .txt file")
        if Fallback.WHOLE_OUTPUT in job.fallbacks and OPENS_BLOCK.search(job.test.text):
            job = _with_whole_outputs(job) or job
        try:
            return _regenerate(job, source)
        except Problem:
            if whole := _with_whole_outputs(job):
                return _regenerate(whole, source)
            raise

    def manages(self, stages: Sequence[str], options: Options) -> bool:
        is_its_tool = stages[0].removeprefix("not ").split()[0] in ("llvm-mc", options.tool)
        return is_its_tool and not _OBJECT.search(stages[0])

    def managed_format(
        self, test: TestFile, run: CheckRun, own: Sequence[str]
    ) -> type[OutputFormat]:
        if run.expects_failure or not OPENS_BLOCK.search(test.text):
            return McLines
        is_listed = not own or not adopted_prefixes(test.text).isdisjoint(own)
        return McListing if is_listed or REPEATS.search(test.text) else McLines

    def unmanaged_format(
        self, test: TestFile, run: CheckRun, same_tool: bool
    ) -> type[OutputFormat]:
        makes_object = any(stage.value("filetype") == "obj" for stage in run.producers)
        return self.managed_format(test, run, ()) if same_tool and not makes_object else McListing

    def runs_to_capture(self, runs: Sequence[Run]) -> Sequence[Run]:
        return [run for run in runs if run.output_format is McListing]

    def fallbacks(self, in_use: Fallback, allow_losses: bool) -> list[Fallback]:
        return [Fallback.DIAGNOSTICS_ONLY, Fallback.ANY_ORDER, Fallback.WHOLE_OUTPUT]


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

    by_line = job._replace(runs=[run for run in job.runs if run.output_format is McLines])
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


def _with_whole_outputs(job: Job) -> Job | None:
    listed = [_as_listing(job, run) for run in job.runs if run.output_format is McLines]
    runs = [run for run in listed if run]
    if not runs or len(runs) < len(listed):
        return None
    return job._replace(runs=runs + [run for run in job.runs if run.output_format is not McLines])


def _as_listing(job: Job, run: Run) -> Run | None:
    """The run with its whole output, if its lines do work together."""
    stages = run.command.step.stages[:-1]
    if run.command.input_file or not job.may_complete(run):
        return None
    [answer] = job.ask([Question(run, stages, may_fail=True)])
    run = run._replace(output_format=McListing, output=answer.stdout)
    return None if answer.status else run._replace(output=unstable.marked(run, job.test))


def _with_listings(body: Body, job: Job, marker: str) -> Body:
    """Checks on whole outputs go at the end, where they move no line."""
    if not job.runs:
        return body
    table, site = Outputs(job, job.test), Site("", job.options, marker)
    lines, used = "\n".join(body.lines).rstrip("\n").split("\n"), set()
    for function, prefix, _ in table.choose(""):
        lines += ["", *table.formats[McListing].block(function, prefix, (), site, tight=False)]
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
