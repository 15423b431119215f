"""RUN lines of a suite that gives them to bash.

One that lit's own shell reads alike is left to utc's, which knows its programs and its files.
"""

import re
from collections.abc import Callable

from checkgen.testfile.runs import SCRATCH, Stage

Pipelines = list[tuple[str, tuple[Stage, ...]]]

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""")
_EXPANDS = re.compile(r"\$[({\w?@#*!$']|`")
_START = r"(?:^|[;&|])\s*"
_SYNTAX = re.compile(
    rf"[()]|<<|\|&|\{{[^ ]*(?:,|\.\.)[^ ]*\}}|(?<!\S)~|(?<![&>])&(?![&>])|[3-9]>"
    r"|\|\s*(?:head\b|grep\s+-\w*[qm])"  # They stop reading, which ends the program before them.
    rf"|{_START}(?:for|if|while|until|case|eval|exec|exit|read|type|command|wait|\[\[|\{{|!)\s"
)
_SETS_STATE = re.compile(
    rf"{_START}(?:(?:set|source|\.|unset|shopt|declare|function|umask|read)\s|\w+\s*\(\)"
    r"|\w+=(?:\$\(.*\)|[^\s;&|])*\s*(?:$|[;&])|(?:export|cd|pushd)\s[^;&|]*\$)"
)
_ENDS_IN_FILECHECK = re.compile(r"(.*[^|])\|\s*((?:\S*/)?(?i:filecheck)\s[^|;&$`()]*)", re.S)
STATE = f"{SCRATCH}/utc-shell-state"
_KEEPING_STATE = f"""\
source {STATE} 2>/dev/null
trap '{{ declare -p; declare -f; set +o; umask -p; printf "cd %q" "$PWD"; }} >{STATE}' EXIT
"""


class ExternalShell:
    """Takes a test's commands in order, since lit gives them all to one bash."""

    def __init__(self, parse: Callable[[str], Pipelines], pipefail: bool) -> None:
        self._parse, self._pipefail = parse, pipefail
        self._has_state = False

    def pipelines(self, command: str) -> Pipelines:
        # Only a `$` or a backtick means anything within double quotes.
        bare = _QUOTED.sub(
            lambda q: "$_" if q[0][0] == '"' and _EXPANDS.search(q[0]) else "_", command
        )
        self._has_state |= bool(_SETS_STATE.search(bare))
        if not (self._has_state or _EXPANDS.search(bare) or _SYNTAX.search(bare)):
            return [(op, tuple(map(_with_assignments, own))) for op, own in self._parse(command)]
        lead = _KEEPING_STATE if self._has_state else ""
        ending = "||" not in bare and _ENDS_IN_FILECHECK.fullmatch(command)
        if not ending:
            return [("", (bash(lead + command, self._pipefail),))]
        [(_, filecheck)] = self._parse(ending[2])
        # FileCheck gets only what the last pipeline prints.
        feeding = f"{lead}exec 3>&1 >/dev/null; {ending[1]} | cat >&3"
        return [("", (bash(feeding, self._pipefail), *filecheck))]


def bash(command: str, pipefail: bool = True) -> Stage:
    return Stage(("bash", *["-o", "pipefail"] * pipefail, "-c", command))


def _with_assignments(stage: Stage) -> Stage:
    """`A=b tool` is `env A=b tool`."""
    count = next((at for at, word in enumerate(stage.args) if not re.match(r"\w+=", word)), 0)
    return stage._replace(args=stage.args[count:], env=(*stage.env, *stage.args[:count]))
