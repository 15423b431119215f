"""llvm-mca's reports, checked at the end of the file."""

from collections.abc import Sequence

from checkgen.filecheck.directives import parse_check_line
from checkgen.repair.generated.formats.mca import check_paragraphs
from checkgen.repair.generated.model import Body, Job, Kind, OutputFormat, Source
from checkgen.testfile.file import TestFile
from checkgen.testfile.options import Options


class McaReport(OutputFormat):
    line_by_line = True


def _regenerate(job: Job, source: Source) -> Body:
    lines, protected = _without_checks(job, source)
    width = max(map(len, job.prefixes), default=0)
    used: set[str] = set()
    for paragraph in check_paragraphs(job.runs) if job.runs else ():
        checks = [
            f"# {prefix + (':' if opens else '-NEXT:'):{width + len('-NEXT:')}} {text}".rstrip()
            for prefix, opens, text in paragraph
            if prefix not in protected
        ]
        used.update(prefix for prefix, _, _ in paragraph)
        lines += ["", *checks]  # Quirk: a protected block leaves its empty line.
    while lines[-1:] == [""]:
        lines.pop()
    return Body(lines, frozenset(used | protected))


def _without_checks(job: Job, source: Source) -> tuple[list[str], set[str]]:
    """The source, and the prefixes that a hand-written `-NOT` line protects."""
    lines: list[str] = []
    protected: set[str] = set()
    own = job.prefixes
    for line in source.lines:
        prefix, suffix, _ = parse_check_line(line) or ("", "", "")
        if line.startswith("#"):
            if suffix == "NOT" and prefix in own:
                protected.add(prefix)
            if prefix not in own or prefix in protected:
                lines.append(line)
        elif prefix not in own and line.strip() not in (";", ";.") and (line or lines[-1:] != [""]):
            lines.append(f"  {line.lstrip()}" if line[:1].isspace() else line)
    while lines[-1:] == [""]:
        lines.pop()
    return lines, protected


class McaKind(Kind):
    name = "mca"
    script = "update_mca_test_checks.py"
    tool = "llvm-mca"
    flags = None
    output_format = McaReport

    def regenerate(self, job: Job, source: Source) -> Body:
        return _regenerate(job, source)

    def manages(self, stages: Sequence[str], options: Options) -> bool:
        return len(stages) == 1 and super().manages(stages, options)

    def marker(self, test: TestFile) -> str:
        return "#"
