"""C and its relatives. Functions are judged by their braces alone.

Audit and review may not run clang, so they use this estimate. An update asks clang instead.
"""

import re
from collections.abc import Iterator, Sequence

from checkgen.testfile.languages.base import Language, SourceFunction

_RAW_STRING = r'R"(?P<delimiter>[^\s()\\"]{0,16})\([\s\S]*?\)(?P=delimiter)"'
_STRING = rf"""({_RAW_STRING}|"(?>(?:\\[\s\S]|[^"\\\n]++)*)")"""
_STRING_OR_COMMENT = rf"""{_STRING}|//.*|/\*[\s\S]*?\*/|'(?:\\.|[^'\\\n])'"""
_NOT_CODE = re.compile(rf"{_STRING_OR_COMMENT}|^[ \t]*#(?:.*\\\n)*.*", re.M)
_COMMENT = re.compile(rf"""(?P<comment>//(?:\\\n|.)*|/\*[\s\S]*?\*/)|{_STRING_OR_COMMENT}""")
_CALLABLE = re.compile(r"(?<![\w~])(operator\s*[^\s(]+|~?[A-Za-z_]\w*)\s*\(")
_NOT_A_NAME = re.compile(r"__\w+__|__declspec|__attribute|alignas|decltype|noexcept|requires")
_EMITTED_ONLY_IF_USED = re.compile(r"\b(?:static|inline|template|constexpr|consteval)\b")
_RECORD = re.compile(r"\b(?:struct|class|union|enum)\b[^()]*$")


def comments(text: str) -> Iterator[re.Match[str]]:
    """A `//` one goes on after a backslash."""
    return (found for found in _COMMENT.finditer(text) if found["comment"])


def _functions(lines: Sequence[str]) -> list[SourceFunction]:
    """The definitions that always reach the compiler's output: not inline, static or members."""
    code = _NOT_CODE.sub(lambda text: "\n" * text[0].count("\n"), "\n".join(lines))
    functions = []
    opaque = 0  # How deep in a body, where no definition of interest can start.
    head_start = counted = 0
    line = 1
    name, name_line = "", 0
    for mark in re.finditer(r"[{};]", code):
        line += code.count("\n", counted, mark.start())
        counted = mark.start()
        if mark[0] == "{" and opaque:
            opaque += 1
        elif mark[0] == "{":
            head = code[head_start : mark.start()]
            opaque = 0 if re.search(r"\bnamespace\b|\bextern\s*$", head) else 1
            named = _defined_name(head)
            name = named[1] if named else ""
            name_line = line - head.count("\n", named.start() if named else 0)
        elif mark[0] == "}" and opaque:
            opaque -= 1
            if not opaque and name:
                functions.append(SourceFunction(name, name_line, name_line, line))
        head_start = mark.end()
    return functions


def _defined_name(head: str) -> re.Match[str] | None:
    if _EMITTED_ONLY_IF_USED.search(head) or _RECORD.search(head):
        return None
    for found in _CALLABLE.finditer(head):
        before = head[: found.start()]
        if "=" in before:
            return None
        if before.count("(") == before.count(")") and not _NOT_A_NAME.fullmatch(found[1]):
            return found
    return None


def _under_if(lines: Sequence[str]) -> set[int]:
    depth, inside = 0, set()
    for number, line in enumerate(lines, 1):
        if directive := re.match(r"\s*#\s*(if|endif)", line):
            depth += 1 if directive[1] == "if" else -1
        elif depth > 0:
            inside.add(number)
    return inside


C = Language("c", ("//",), _functions, re.compile(_STRING_OR_COMMENT), _under_if)
# Any function may be for the host or the device alone.
CUDA = C._replace(conditional_lines=lambda lines: range(1, len(lines) + 1))
