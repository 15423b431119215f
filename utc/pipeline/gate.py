"""Read a test, and decide whether it is one to run."""

import os

from checkgen.problems import Problem, Skip
from checkgen.testfile.conflicts import our_side, require_no_conflict
from checkgen.testfile.file import TestFile
from utc.pipeline.case import Case, Policy, Xfail
from utc.pipeline.request import Request, Subject
from utc.runner.project import Project, Workspace
from utc.runner.script import Script
from utc.system import files


def admitted(subject: Subject, policy: Policy, request: Request, workspace: Workspace) -> Case:
    """Raises `Skip` or `Problem` for a file that goes no further."""
    path, given_text = subject
    exists = given_text is None or os.path.exists(path)
    on_disk = files.read(path) if exists else TestFile("", os.path.splitext(path)[1])
    written = on_disk if given_text is None else on_disk.with_text(given_text)
    if policy.only_failing and not (policy.is_thorough and runnable_side(written).header):
        advice = "`utc fix` settles one in generated checks; settle any other by hand."
        require_no_conflict(written.text, advice)
    test, project = runnable_side(written), workspace.for_test(path)
    policy.admit(test, project, request)
    _require_a_test(test)
    script = project.runnable_script(test)
    if policy.only_failing and (reason := project.unmet_requirement(script)):
        raise Skip(f"lit would not run it ({reason})")
    xfail = _xfail(test, script, project) if request.verify else Xfail()
    return Case(path, on_disk, written, project, script, xfail, request, policy)


def runnable_side(test: TestFile) -> TestFile:
    ours = our_side(test.text)
    return test if ours == test.text else test.with_text(ours)


def _require_a_test(test: TestFile) -> None:
    if test.has_bom and not test.language.is_c:
        advice = "Save the file as UTF-8 without a BOM."
        raise Problem("LLVM's tools cannot read a file with a byte-order mark", 1, advice)
    if "RUN:" not in test.text:
        cause = "has no RUN line" if test.text.strip() else "is empty: it has no RUN line"
        example = "; RUN: llc < %s" if test.suffix == ".ll" else "RUN: TOOL %s"
        raise Problem(f"this file {cause}", 1, f"Add one: `{example} | FileCheck %s`.")


def _xfail(test: TestFile, script: Script, project: Project) -> Xfail:
    """The condition that is surest to hold."""
    line = next((line.line for line in test.lit_lines if line.keyword == "XFAIL:"), 1)
    conditions = script.expected_to_fail
    found = (Xfail(text, text == "*" or project.evaluate(text), line) for text in conditions)
    return max(found, key=lambda xfail: (False, None, True).index(xfail.holds), default=Xfail())
