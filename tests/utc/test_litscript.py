"""Reading RUN lines."""

import pytest

from checkgen.testfile.runs import check_runs
from utc.runner.script import read_script


@pytest.mark.parametrize(
    "line",
    [
        "; RUN: llc < %s -mattr='+a,-b' | FileCheck %s --check-prefix=A  ",
        "  // RUN:opt %s -S 2>&1 -o %s.out|not FileCheck %sx && env A=1 llc *.ll",
        ";; RUN: %if ptxas-sm_70 && ptxas-isa-6.3 %{ llc < %s | %ptxas-verify -arch=sm_70 %}",
        "# RUN: %if ptxas %{ llc < %s | FileCheck %s | %ptxas-verify %} %else %{ llc %}",
        "; RUN: llc \\ \n\n;; RUN:   -O0\\\n; RUN:| FileCheck %s\n; RUN: opt",
        "; RUN: echo 100%% %S %t %(line)",
    ],
)
def test_the_shortcut_for_plain_lines_agrees_with_lit(line):
    through_lit = read_script(line, ".ll", substitutions=[("%unused", "")])
    assert read_script(line, ".ll") == through_lit


def test_a_run_knows_the_steps_that_wrote_its_input():
    script = (
        "; RUN: opt %s -o %t.bc\n; RUN: llc %t.bc > %t.s\n; RUN: FileCheck %s --input-file %t.s"
    )
    [run] = check_runs(read_script(script, ".ll").steps)
    assert (run.line, [stage.program for stage in run.producers]) == (3, ["opt", "llc"])


def test_nothing_below_end_is_read():
    assert len(read_script("; RUN: a\n; END.\n; RUN: b\n", ".ll").steps) == 1
