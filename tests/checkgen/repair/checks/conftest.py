import subprocess
from typing import NamedTuple

import pytest

from checkgen.change.assess import assess
from checkgen.change.changes import FileChange
from checkgen.repair.checks.propose import Mended, propose
from checkgen.testfile.checked import checked
from checkgen.testfile.file import TestFile
from checkgen.verify.findings import Findings, examine
from checkgen.verify.placement import Versions
from utc.runner.script import possible_runs


class Outcome(NamedTuple):
    checks: str
    """With all edits applied, and without the RUN lines."""
    proposal: Mended
    passes: bool
    change: FileChange
    findings: Findings

    @property
    def errors(self):
        return [*self.proposal.obstacles, *self.findings.errors]

    @property
    def flags(self):
        return {flag.name for function in self.change.functions for flag in function.flags}

    @property
    def is_mended(self):
        """Whether the command would write it unasked."""
        return self.passes and not self.errors and not self.flags


@pytest.fixture(scope="session")
def mend(tools, tmp_path_factory):
    """Mends checks for outputs, one for each set of FileCheck options. FileCheck is the judge."""
    path = tmp_path_factory.mktemp("mend") / "checks"

    def accepts(test, run, output):
        path.write_bytes(bytes(test))
        argv = [tools.require("FileCheck"), path, *run.filecheck.args[2:]]
        return subprocess.run(argv, input=output.encode(), capture_output=True).returncode == 0

    def run(checks, *outputs, options=None, tool="opt -S", known=frozenset()):
        options = options or [""] * len(outputs)
        head = "".join(f"; RUN: {tool} %s | FileCheck %s {each}\n" for each in options)
        test = TestFile(head + checks, ".ll")
        pairs = list(zip(possible_runs(test), outputs, strict=True))
        failing = {run.line for run, output in pairs if not accepts(test, run, output)}
        runs = [checked(run, output, test) for run, output in pairs]
        # Even the runs that pass are called failing, so that the core must leave them by itself.
        proposal = propose(test, runs, {run.line for run in runs}, known=known)
        edited = test.edited(proposal.edits)
        passes = all(accepts(edited, *pair) for pair in pairs) if proposal.edits else not failing
        edits = proposal.edits
        findings = examine(Versions(test, edits, frozenset(edits)), runs, known)
        change = assess("test.ll", test, possible_runs(test), edits, edits, findings.flags)
        return Outcome(edited.text.removeprefix(head), proposal, passes, change, findings)

    return run
