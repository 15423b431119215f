import subprocess
from typing import NamedTuple

import pytest

from checkgen.mend.invocation import checked
from checkgen.mend.model import Proposal
from checkgen.mend.propose import propose
from checkgen.testfile.file import TestFile
from utc.runner.script import possible_runs


class Outcome(NamedTuple):
    checks: str
    """With all edits applied, and without the RUN lines."""
    proposal: Proposal
    passes: bool

    @property
    def flags(self):
        return {flag.partition(":")[0] for each in self.proposal.mendings for flag in each.flags}

    @property
    def is_mended(self):
        """Whether the command would write it unasked."""
        return self.passes and not self.proposal.obstacles and not self.flags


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
        edited = test.edited(each.edit for each in proposal.mendings)
        passes = all(accepts(edited, *pair) for pair in pairs) if proposal.mendings else not failing
        return Outcome(edited.text.removeprefix(head), proposal, passes)

    return run
