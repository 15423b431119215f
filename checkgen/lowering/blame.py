"""Read from a failed compiler's standard error which functions it failed on."""

import re
from typing import NamedTuple

from checkgen.testfile.languages.ir import IR_NAME, unquote

MARKER_OPTIONS = ("-print-before=atomic-expand", "-print-after=atomic-expand")
"""The expander's errors name no function. These dumps bracket them."""

_DUMP = re.compile(
    r"^(?:; )?\*\*\* IR Dump (Before|After) [^\n]*\*\*\*:?\n(?:(?:;[^\n]*)?\n)*"
    rf"define [^@\n]*@({IR_NAME})[^\n]*\n(?:[^\n]*\n)*?\}}\n",
    re.M,
)
_ERROR = re.compile(r"^(?:[^\n]*?: )?(?:error|LLVM ERROR): [^\n]*", re.M)
_PARSE_ERROR = re.compile(r"<stdin>:(\d+):\d+: (error: .*)")
_IN_FUNCTION = re.compile(r"(?:\S+:\d+:\d+: )?in function (?:'([^']+)'|([^\s:]+))(?: .*?\))?: ")
_NAMED_LATER = re.compile(r"\bin (?:function )?'([^']+)'|\(in function: (.+)\)$")
_CLANG_FATAL = "fatal error: error in backend: "
_CRASHED_ON = re.compile(r"""^\d+\.\s+Running pass .* on function (?:'@(.+)'|"(.+)")$""", re.M)
_NOISE = re.compile(
    r"PLEASE submit|Stack dump|\d+\.\t|\s*#\d+ 0x|\d+ +\S+ +0x|(?:\S+: )?(?:warning|remark): "
    r"|.*\(ignoring \w+\)$|\d+ (?:warning|error).* generated\.$|\s*$"
)
_ADDRESS = re.compile(r"\b0x[0-9a-f]{8,}\b")
_PROGRAM = re.compile(r"^(?:[^:]*\b(?:llc|opt|clang)[-\w.]*: (?:error: (?=.*error: ))?)+")


class Diagnostic(NamedTuple):
    text: str
    function: str = ""
    """The function that it is certainly about."""
    line: int = 0
    """The input's line, for an error of the IR parser."""


class Blame(NamedTuple):
    errors: list[Diagnostic]
    """Errors after which the compiler went on, or stopped in good order."""
    fatal: Diagnostic | None
    """What ended it abruptly, if anything did."""
    last_started: str
    """The function that it was last seen working on: a guess at the culprit."""
    summary: str
    """All that it printed, less dumps, paths and the stack."""

    @property
    def has_orphans(self) -> bool:
        """Whether some error names neither a function nor a line."""
        return any(
            not (error.function or error.line) for error in (*self.errors, self.fatal) if error
        )


def read_blame(stderr: str, crashed: bool) -> Blame:
    stderr = stderr.replace(_CLANG_FATAL, "LLVM ERROR: ")
    errors: list[Diagnostic] = []
    outside_dumps, inside, last, position = [], "", "", 0
    for dump in (*_DUMP.finditer(stderr), None):
        between = stderr[position : dump.start() if dump else None]
        if between:
            outside_dumps.append(between)
            errors += (_diagnostic(found[0], inside) for found in _ERROR.finditer(between))
        if dump:
            last, position = unquote(dump[2]), dump.end()
            inside = last if dump[1] == "Before" else ""
    text = "".join(outside_dumps)
    words = [_tidy(line) for line in text.split("\n") if not _NOISE.match(line)]
    fatal = next((error for error in errors if error.text.startswith("LLVM ERROR")), None)
    if crashed:
        asserted = (line for line in words if re.search("Assertion|UNREACHABLE", line))
        fatal = fatal or Diagnostic(next(asserted, ""))
        for quoted, double_quoted in _CRASHED_ON.findall(text):
            fatal = fatal._replace(function=unquote(quoted or double_quoted))
    errors = [error for error in errors if not error.text.startswith("LLVM ERROR")]
    return Blame(errors, fatal, last, "\n".join(list(dict.fromkeys(words))[:6]))


def diagnostics(stderr: str) -> str:
    """The errors and warnings as they were printed, less what differs from run to run."""
    before_stack = re.split("PLEASE submit|Stack dump", stderr, maxsplit=1)[0]
    lines = re.findall(r"^.*(?:error|ERROR|warning): .*", before_stack, re.M)
    return _ADDRESS.sub("0x...", "\n".join(lines) or before_stack)


def _diagnostic(line: str, inside: str) -> Diagnostic:
    if parse := _PARSE_ERROR.search(line):
        return Diagnostic(parse[2], line=int(parse[1]))
    named = _IN_FUNCTION.search(line) or _NAMED_LATER.search(line)
    return Diagnostic(_tidy(line), inside or (named and (named[1] or named[2])) or "")


def _tidy(line: str) -> str:
    line = _IN_FUNCTION.sub("", _PROGRAM.sub("", line), count=1).replace("<unknown>:0:0: ", "")
    return _ADDRESS.sub("0x...", line).rstrip()
