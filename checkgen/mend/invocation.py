"""What a RUN line asks of FileCheck."""

from collections.abc import Callable

from checkgen.filecheck.matching import MatchOptions
from checkgen.mend.model import Checked
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun, is_test_file, names_part


def checked(
    run: CheckRun,
    output: str,
    test: TestFile,
    real: Callable[[str], str] = str,
    environment: str = "",
) -> Checked:
    """`real` puts real paths into a word, and `environment` is the value of `FILECHECK_OPTS`."""
    stage = run.filecheck._replace(args=(*map(real, run.filecheck.args), *environment.split()))
    switches = {word.lstrip("-").removesuffix("=true").removesuffix("=1") for word in stage.args}
    options = MatchOptions(*(name.replace("_", "-") in switches for name in MatchOptions._fields))
    defined = [word[2:] for word in stage.args if word.startswith("-D") and "=" in word[3:]]
    defined += stage.values("D")
    forbidden = stage.values("implicit-check-not")
    whole = Checked(run, output, options, tuple(defined), tuple(forbidden))
    if is_test_file(run.check_file):
        return whole
    part = next(part for part in test.parts[1:] if names_part(run.check_file, part.name))
    first = 1 if "--leading-lines" in test.text else part.line + 1
    return whole._replace(lines=range(part.line + 1, part.end + 1), first_line=first)
