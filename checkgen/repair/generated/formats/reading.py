"""Cut each run's output, in another format if the planned one finds nothing in it."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from checkgen.code.ir import cut_ir, embedded_ir
from checkgen.repair.generated.formats.analysis import Analysis, OtherAnalysis
from checkgen.repair.generated.formats.ir.format import Ir
from checkgen.repair.generated.formats.mir.format import Mir
from checkgen.repair.generated.formats.plain import PlainText
from checkgen.repair.generated.model import Body, Function, Job, Run
from checkgen.testfile.file import TestFile


class Reading(NamedTuple):
    run: Run
    functions: list[Function]
    extent: Literal["as the script", "completed", "incomplete"] = "as the script"
    """Whether it gives more than LLVM's script, or would if the test allowed."""


def read_outputs(job: Job, test: TestFile, names: Sequence[str]) -> list[Reading]:
    formats = {each: each(job, job.runs) for each in {run.output_format for run in job.runs}}
    cuts = [(run, formats[run.output_format].cut(run, names)) for run in job.runs]
    empty = [formats[run.output_format].found_nothing(functions) for run, functions in cuts]
    served = {
        p for run, bare in zip(job.runs, empty, strict=True) for p in run.prefixes if not bare
    }
    readings = []
    for (run, functions), bare in zip(cuts, empty, strict=True):
        reading = Reading(run, functions)
        if any(each.longer_than_script for each in functions):
            reading = reading._replace(
                extent="completed" if job.may_complete(run) else "incomplete"
            )
        elif bare and not served.issuperset(run.prefixes) and _wants_checks(job, test, run):
            other = next(_other_readings(job, run, names), reading)
            allowed = other is reading or job.may_complete(run)
            reading = other if allowed else reading._replace(extent="incomplete")
        readings.append(reading)
    return readings


def _wants_checks(job: Job, test: TestFile, run: Run) -> bool:
    """Not if a person checks the run, or if it prints a module, which `--check-globals` is for."""
    if run.output_format.whole_file:
        return False
    if not job.handed_over.isdisjoint(run.prefixes):
        return True
    if run.output_format is Ir and "source_filename" in run.output:
        return False
    return all(c.source and c.directive.line > c.source.line for c in test.checks(run.prefixes))


def _other_readings(job: Job, run: Run, names: Sequence[str]) -> Iterator[Reading]:
    """Those that find something, the most telling first."""
    old = [each for each in job.test.directives(run.prefixes) if not each.is_stub]
    stays_text = job.test.header and old and all(each.suffix != "LABEL" for each in old)
    as_ir = run._replace(output_format=Ir, output=embedded_ir(run.output))
    others = [run._replace(output_format=each) for each in (Analysis, OtherAnalysis, Mir)]
    if job.test.language.is_c and as_ir.output != run.output and not stays_text:
        # clang stopped early. Only the output names the functions of C.
        names = [each.name for each in cut_ir(as_ir.output)]
    for other in () if stays_text or not names else (*others, as_ir):
        output_format = other.output_format(job, [other])
        functions = output_format.cut(other, names)
        found = {each.name for each in functions}
        # A function that is printed several times has no one block.
        if not output_format.found_nothing(functions) and len(found.intersection(names)) == len(
            functions
        ):
            yield Reading(other, functions, "completed")
    run = run._replace(output_format=PlainText)
    if functions := PlainText(job, [run]).cut(run, names):
        yield Reading(run, functions, "completed")


def with_extents(body: Body, job: Job, readings: Sequence[Reading]) -> Body:
    completed = [each.run.prefixes for each in readings if each.extent == "completed"]
    noted = (job.handed_over.intersection(prefixes) or prefixes for prefixes in completed)
    incomplete = [
        (run, next((each.name for each in functions if each.longer_than_script), ""))
        for run, functions, extent in readings
        if extent == "incomplete"
    ]
    return body._replace(completed=frozenset[str]().union(*noted), incomplete=incomplete)
