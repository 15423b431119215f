"""The tests that failed, by lit's JSON report or by its record in a build folder."""

import json
import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from checkgen.problems import Problem
from utc.commands.selection.lit_names import FAILING_CODES, LitName, SuiteFolders
from utc.runner.litconfig import load_suite
from utc.system import files
from utc.toolchain.builds import Build

_RECORD = ".lit_test_times.txt"


class FailedTest(NamedTuple):
    name: str
    """As lit has it."""
    path: str | None
    """None if there is no such file, as for a deleted test or a unit test."""
    is_located: bool = True
    """False if not even its suite was found."""


def read_failures(report: str, build: Build | None, roots: Sequence[str]) -> list[FailedTest]:
    """`report` is a file of lit's, a folder of a build or its sources, or empty for all."""
    is_record = os.path.basename(report) == _RECORD
    folder = os.path.dirname(report) or os.curdir if is_record else report
    if build and not os.path.isfile(folder) and (found := _in_build(build, folder)) is not None:
        return found
    if not report:
        advice = "Name it with --build DIR, or give lit's report: --failed REPORT."
        raise Problem("found no build of this checkout, to read lit's failures in", detail=advice)
    record = os.path.join(report, _RECORD) if os.path.isdir(report) else report
    names = _failing_names(record)
    home = os.path.dirname(record) or os.curdir
    starts = [r if os.path.isdir(r) else os.path.dirname(r) or os.curdir for r in roots]
    if names and os.path.isfile(os.path.join(home, "lit.site.cfg.py")):
        starts.append(load_suite(home).source_root)
    return locate(names, SuiteFolders([*starts, home], build))


def locate(names: Iterable[LitName], suites: SuiteFolders) -> list[FailedTest]:
    paths = {name: suites.find(name) for name in names}
    present = {name.suite for name, path in paths.items() if path}
    return [
        FailedTest(
            str(name).removeprefix(" :: "), path, name.suite in present or suites.knows(name)
        )
        for name, path in paths.items()
    ]


def _in_build(build: Build, folder: str) -> list[FailedTest] | None:
    """The failures in and below a folder; None if no suite of the build has to do with it."""
    top = os.path.realpath(folder or build.folder)
    source = build.source_of(top) or top
    suites = [
        suite
        for suite in build.suites
        if suite == build.suite_of(source) or any(files.is_within(each, top) for each in suite)
    ]
    if not suites or not os.path.exists(source):
        return None
    records = {suite: os.path.join(suite.site, _RECORD) for suite in suites}
    if not any(map(os.path.exists, records.values())):
        advice = f"Run the tests first, with {os.path.join(build.bin, 'llvm-lit')}."
        raise Problem(f"lit has recorded no run in {folder or build.folder}", detail=advice)
    paths = (
        os.path.relpath(os.path.join(suite.source, name.path))
        for suite, record in records.items()
        for name in (_failing_names(record) if os.path.exists(record) else ())
    )
    return [
        FailedTest(path, path if os.path.isfile(path) else None)
        for path in paths
        if not build.suite_of(source) or files.is_within(path, source)
    ]


def _failing_names(record: str) -> list[LitName]:
    try:
        text = files.read(record).text
        if text.lstrip().startswith("{"):
            failed = (each for each in json.loads(text)["tests"] if each["code"] in FAILING_CODES)
            return [LitName(*each["name"].split(" :: ", 1)) for each in failed]
        # lit records a failure as a negative time.
        rows = [line.split(maxsplit=1) for line in text.splitlines() if line.strip()]
        return [LitName("", name) for seconds, name in rows if float(seconds) < 0]
    except Problem as problem:
        raise Problem(problem.message.cause, path=record) from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        advice = f"Give the file from `lit -o FILE`, or a folder with {_RECORD}."
        line = getattr(error, "lineno", 1)
        raise Problem(f"this is not a report of lit's: {error}", line, advice, record) from None
