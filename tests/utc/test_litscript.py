"""Reading RUN lines."""

from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import check_runs
from utc.runner.script import read_script


def test_a_run_knows_the_steps_that_wrote_its_input():
    script = (
        "; RUN: opt %s -o %t.bc\n; RUN: llc %t.bc > %t.s\n; RUN: FileCheck %s --input-file %t.s"
    )
    [run] = check_runs(read_script(TestFile(script, ".ll")).steps)
    assert (run.line, [stage.program for stage in run.producers]) == (3, ["opt", "llc"])


def test_nothing_below_end_is_read():
    assert len(read_script(TestFile("; RUN: a\n; END.\n; RUN: b\n", ".ll")).steps) == 1
