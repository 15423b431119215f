"""suites/lowering-table.md is what `utc lowering` says of the suites today."""

import re
from pathlib import Path

from tests.real_ptxas import with_and_without_ptxas

ROOT = Path(__file__).resolve().parent.parent


def tables(page):
    """Less the introduction, and less the patch release of LLVM."""
    return re.sub(r"(with LLVM \d+)[^:]*", r"\1", page[page.index("## suites") :])


def without_verdicts(text):
    """The tables as they are where there is no ptxas."""
    sections = re.split(r"(?m)^(?=## )", re.sub(r" ptxas accepts .*", "", text))
    for index, section in enumerate(sections):
        for note in re.findall(r"ptxas: rejected \\\[(\d+)", section):
            section = re.sub(rf"(?m)^{note}\. .*\n", "", section)
        sections[index] = re.sub(r"<br>\*\*ptxas: rejected.*?\*\*", "", section)
    return re.sub(r"\n{3,}", "\n\n", "".join(sections))


@with_and_without_ptxas
def test_the_table_is_current(utc, ptxas, clang_23):
    env = {"LLVM_PTXAS_EXECUTABLE": ptxas}
    done = utc("lowering", "suites", "--brief", "--format", "markdown", cwd=ROOT, env=env)
    assert done.returncode == 0, done.stderr
    page = tables((ROOT / "suites" / "lowering-table.md").read_text())
    expected = page if ptxas else without_verdicts(page)
    assert tables(done.stdout).split("\n") == expected.split("\n"), "regenerate it as its top says"
