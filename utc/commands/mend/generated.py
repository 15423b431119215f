"""Which checks belong to `update`."""

import re
from contextlib import closing

from checkgen.problems import Skip
from checkgen.testfile.file import TestFile
from checkgen.testfile.options import Options
from checkgen.update.plan import kind_in_header
from utc.commands.request import Request
from utc.commands.update.session import Session
from utc.runner.project import Project
from utc.runner.shell import Shell

_SWITCH = re.compile(r"UTC_ARGS:.*--(enable|disable)\b")


def generated_lines(test: TestFile, project: Project, shell: Shell) -> set[int]:
    """The checks under the prefixes that an update writes, but for `UTC_ARGS: --disable`."""
    try:
        kind = kind_in_header(test, None, False, Options())
    except Skip:
        return set()  # Nothing would regenerate them.
    if not kind:
        return set()
    with closing(Session(project, shell, Request())) as session:
        prefixes = session.plan(test, kind).prefixes
    disabled, is_enabled = set(), True
    for number, line in enumerate(test.lines, 1):
        if switch := _SWITCH.search(line):
            is_enabled = switch[1] == "enable"
        if not is_enabled:
            disabled.add(number)
    return {each.line for each in test.directives(prefixes)} - disabled
