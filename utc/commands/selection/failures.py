"""What lit has run and failed, by its report or by its record in a build folder."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple
from xml.etree import ElementTree

from checkgen.problems import Problem
from utc.commands.selection.lit_names import FAILING_CODES, LitName, SuiteFolders
from utc.runner.litconfig import load_suite
from utc.system import files
from utc.workspace.builds import Build
from utc.workspace.suites import Suite, needs_a_build, site_config_in

_RECORD = ".lit_test_times.txt"


class FailedTest(NamedTuple):
    name: str
    """As lit has it."""
    path: str | None
    """None if there is no such file, as for a deleted test or a unit test."""
    is_located: bool = True
    """False if not even its suite was found."""


class Record(NamedTuple):
    time: float
    failures: list[FailedTest]
    tests: Callable[[], list[str]]
    """All that it names and that still exist. They may be a hundred thousand."""


def read_records(report: str, build: Build | None, roots: Sequence[str]) -> list[Record]:
    """`report` is a file of lit's, a folder of a build or its sources, or empty for all."""
    is_record = os.path.basename(report) == _RECORD
    folder = os.path.dirname(report) or os.curdir if is_record else report
    if build and not os.path.isfile(folder) and (found := _in_build(build, folder)):
        return found
    starts = [r if os.path.isdir(r) else os.path.dirname(r) or os.curdir for r in roots]
    if not report:
        return _without_a_build(starts)
    record = os.path.join(report, _RECORD) if os.path.isdir(report) else report
    verdicts, home = _verdicts(record), os.path.dirname(record) or os.curdir
    if verdicts and site_config_in(home):
        starts.append(load_suite(home).source_root)
    find = partial(locate, suites=SuiteFolders(starts, build, fallback=home))
    return [_record(record, verdicts, find)]


def locate(names: Iterable[LitName], suites: SuiteFolders) -> list[FailedTest]:
    paths = {name: suites.find(name) for name in names}
    present = {name.suite for name, path in paths.items() if path}
    return [
        FailedTest(
            str(name).removeprefix(" :: "), path, name.suite in present or suites.knows(name)
        )
        for name, path in paths.items()
    ]


def _record(
    file: str,
    verdicts: Mapping[LitName, bool],
    find: Callable[[Iterable[LitName]], list[FailedTest]],
) -> Record:
    failures = find(name for name, has_failed in verdicts.items() if has_failed)
    return Record(
        os.path.getmtime(file), failures, lambda: [own.path for own in find(verdicts) if own.path]
    )


def _in_build(build: Build, folder: str) -> list[Record]:
    """Those in and below a folder; none if no suite of the build has to do with it."""
    top = os.path.realpath(folder or build.folder)
    source = build.source_of(top) or top
    suites = [
        suite
        for suite in build.suites
        if suite == build.suite_of(source) or any(files.is_within(side, top) for side in suite)
    ]
    if not suites or not os.path.exists(source):
        return []
    within = source if build.suite_of(source) else os.sep
    if not build.llvm_source:
        return [_of_any_suite(suite, within) for suite in suites]
    recorded = [suite for suite in suites if os.path.exists(os.path.join(suite.site, _RECORD))]
    if not recorded:
        advice = f"Run the tests first, with {os.path.join(build.bin, 'llvm-lit')}."
        raise Problem(f"lit has recorded no run in {folder or build.folder}", detail=advice)
    return [_of_suite(suite, within) for suite in recorded]


def _without_a_build(starts: Sequence[str]) -> list[Record]:
    folders = [own for own in SuiteFolders(starts).nearest() if not needs_a_build(own)]
    if not folders:
        advice = "Name it with --build DIR, or give lit's report: --failed REPORT."
        raise Problem("found no build of this checkout, to read lit's failures in", detail=advice)
    return [_of_any_suite(Suite(folder, folder), os.sep) for folder in folders]


def _of_any_suite(suite: Suite, within: str) -> Record:
    """Only its configuration tells where the record is. Without one, no test is known to pass."""
    with suppress(Problem):
        loaded = load_suite(suite.site)
        suite = Suite(loaded.source_root, loaded.exec_root)
    if os.path.exists(os.path.join(suite.site, _RECORD)):
        return _of_suite(suite, within)
    return Record(0, [], lambda: [os.path.relpath(own) for own in files.walk(suite.source)])


def _of_suite(suite: Suite, within: str) -> Record:
    def find(names: Iterable[LitName]) -> list[FailedTest]:
        whole = (os.path.join(suite.source, name.path) for name in names)
        paths = (os.path.relpath(own) for own in whole if own.startswith(os.path.join(within, "")))
        return [FailedTest(path, path if os.path.isfile(path) else None) for path in paths]

    file = os.path.join(suite.site, _RECORD)
    return _record(file, _verdicts(file), find)


def _verdicts(record: str) -> dict[LitName, bool]:
    """Whether each test has failed."""
    try:
        text = files.read(record).text.lstrip()
        if text.startswith("{"):
            return {
                LitName(*test["name"].split(" :: ", 1)): test["code"] in FAILING_CODES
                for test in json.loads(text)["tests"]
            }
        if text.startswith("<"):
            return dict(_of_xunit(text))
        # lit records a failure as a negative time.
        rows = [line.split(maxsplit=1) for line in text.splitlines() if line.strip()]
        return {LitName("", name): float(seconds) < 0 for seconds, name in rows}
    except Problem as problem:
        raise Problem(problem.message.cause, path=record) from None
    except (ValueError, KeyError, TypeError, AttributeError, ElementTree.ParseError) as error:
        advice = f"Give the file from lit's -o or --xunit-xml-output, or a folder with {_RECORD}."
        line = getattr(error, "lineno", None) or 1
        raise Problem(f"this is not a report of lit's: {error}", line, advice, record) from None


def _of_xunit(text: str) -> Iterator[tuple[LitName, bool]]:
    """lit spells a dot as `_` in a folder's name, and repeats the suite's for its top."""
    for case in ElementTree.fromstring(text).iter("testcase"):
        suite, _, folder = case.attrib["classname"].partition(".")
        path = re.sub(rf"^{re.escape(suite)}/(?!.*/)", "", f"{folder}/{case.attrib['name']}")
        yield LitName(suite, path, is_xunit=True), case.find("failure") is not None
