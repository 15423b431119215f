"""Each kind, from a test and its tools' recorded output to its checks."""

import re
from pathlib import Path

import pytest

from checkgen.repair.generated.kinds import KINDS
from checkgen.repair.generated.propose import propose_edits
from checkgen.repair.generated.regenerate import regenerate
from checkgen.testfile.file import TestFile
from tests.recorded import TESTS, recording_of, replayed_job


def regenerated(path, text):
    job = replayed_job(TestFile(text, path.suffix), recording_of(path))
    assert job.kind.name == path.stem
    return job.test.edited(propose_edits(job.test, regenerate(job).test, job.prefixes)).text


def test_every_kind_is_recorded():
    assert {path.stem for path in TESTS} == set(KINDS)


@pytest.mark.parametrize("path", TESTS, ids=lambda path: path.name)
def test_a_new_test_gets_its_checks(path):
    assert regenerated(path, path.read_text()) == Path(f"{path}.expected").read_text()


# What clang was asked depends on the test's lines.
@pytest.mark.parametrize(
    "path", [each for each in TESTS if each.stem != "clang"], ids=lambda path: path.name
)
def test_stale_checks_are_replaced(path):
    expected = Path(f"{path}.expected").read_text()
    lines = [line.rstrip() for line in expected.split("\n")]
    stale = "\n".join(
        f"{line} 1" if re.search(r"(NEXT|CHECK):(?!.*:\]*$)", line) else line for line in lines
    )
    assert stale != expected
    assert regenerated(path, stale) == expected
