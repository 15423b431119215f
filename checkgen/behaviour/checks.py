"""Reads a function's code back from checks that leave nothing out."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice, permutations, product

from checkgen.behaviour import outputs
from checkgen.behaviour.ir.syntax import Function
from checkgen.behaviour.runs import Reference
from checkgen.behaviour.validate import definition_of
from checkgen.behaviour.verdict import Verdict
from checkgen.code.ir import variable_for
from checkgen.filecheck.directives import Directive
from checkgen.filecheck.pattern import Piece

_MOST_BINDINGS = 24
_LABEL = re.compile(r'(?:[-\w.$]+|"[^"]*"):')
_INCOMING = re.compile(r"%([-\w.$]+) \]")
_NAMED_TYPE = re.compile(r"^%([-\w.$]+) = type ", re.M)
_WITHOUT_ALIGNMENT = re.compile(r"^(?:\S+ = )?(?:load|store) (?!.*align \d)", re.M)
_ESCAPED = re.compile(r"\{\{((?:\\[\[{])+)\}\}")
_UNKNOWN = "\0"


def verdict_on_checks(reference: Reference, name: str, checks: Sequence[Directive]) -> Verdict:
    """`wrong` only if every output that these checks accept is."""
    readings = [] if reference.reason else list(modules_for(reference, name, checks))
    if not (readings or reference.reason):
        return Verdict(name, "unknown", reason="incomplete")
    verdicts = chain.from_iterable(
        outputs.verdicts(reference, text, [name]) for text in readings or [""]
    )
    first = next(verdicts, Verdict(name, "unknown", reason="missing"))
    if first.behaviour != "wrong":
        return first
    if len(readings) > _MOST_BINDINGS or any(other.behaviour != "wrong" for other in verdicts):
        return Verdict(name, "unknown", reason="unnamed arguments")
    return first


def was_as_wrong(reference: Reference, name: str, checks: Sequence[Directive], output: str) -> bool:
    """Whether the old `checks` were wrong too, and `output` does nothing that they did not."""
    if verdict_on_checks(reference, name, checks).behaviour != "wrong":
        return False
    old = reference._replace(
        source=f"{reference.source}\n{next(modules_for(reference, name, checks))}"
    )
    return all(v.behaviour in ("proved", "tested") for v in outputs.verdicts(old, output, [name]))


def with_checked_code(assembly: str, name: str, checks: Sequence[Directive]) -> str:
    """The output with a function's code as `checks` have it, if they spell out all of it."""
    lines = [_text(check, lambda piece: _UNKNOWN) for check in checks[1:]]
    is_whole = all(check.suffix in ("NEXT", "EMPTY") for check in checks[2:])
    label = re.escape(name)
    body = rf"(?:^{label}:.*\n|\b{label}\([^)]*\)[^{{;]*)((?s:.*?))^(?:\.Lfunc_end|\}}$)"
    found = re.search(body, assembly, re.M)
    if not (found and lines and is_whole) or _UNKNOWN in "".join(lines):
        return ""
    # Checks may start after the directive that opens the unwind table, and stop before its end.
    opening = re.findall(r"^\s*\.cfi_startproc\n", found[1], re.M)
    code = "".join([*opening, *(f"{line}\n" for line in lines)])
    return assembly[: found.start(1)] + code + assembly[found.end(1) :]


def modules_for(reference: Reference, name: str, checks: Sequence[Directive]) -> Iterator[str]:
    """One for each way in which variables may stand for arguments, the likeliest first."""
    source = definition_of(reference.source, name)
    start = next((at for at, check in enumerate(checks) if "@" in check.pattern), len(checks))
    heading = [*checks[start : start + 1]]
    heading += (check for check in checks[start + 1 : start + 2] if check.suffix == "SAME")
    rest = [check for check in checks[start + len(heading) :] if check.suffix != "EMPTY"]
    if not (source and heading and rest) or rest[0].suffix != "NEXT":
        return
    spell = _speller(reference.source, rest)
    signature = "".join(_text(check, spell) for check in heading)
    lines = [_text(check, spell) for check in rest]
    if not all(map(_is_whole, rest, lines)) or _WITHOUT_ALIGNMENT.search("\n".join(lines)):
        return
    body = _with_entry_label("\n".join(lines)).removesuffix("}")
    before, _, after = signature.partition("@")
    is_typed = before.startswith("define ") and _UNKNOWN not in before
    result = before if is_typed else f"define {source.type.name} "
    parameters = after.partition("(")[2].removesuffix("{")
    lists = [parameters] if ")" in parameters else _parameter_lists(source, body)
    for listed in lists:
        if _UNKNOWN not in listed:
            yield f'{result}@"{source.name}"({listed} {{\n{body}\n}}\n'


def _is_whole(check: Directive, line: str) -> bool:
    is_label = not check.suffix and _LABEL.fullmatch(line)
    return _UNKNOWN not in line and bool(check.suffix == "NEXT" or is_label)


def _text(check: Directive, spell: Callable[[Piece], str]) -> str:
    return check.parsed.respelled(spell).strip()


def _speller(source: str, checks: Sequence[Directive]) -> Callable[[Piece], str]:
    """A variable becomes a name, or the number of a group or node that promises nothing."""
    labels = (check.pattern[:-1] for check in checks if _LABEL.fullmatch(check.pattern))
    # Where a label is spelled out, only its name ties it to a variable. Numbers move too often.
    names = [*_NAMED_TYPE.findall(source), *(label for label in labels if not label.isdigit())]
    spellings = {variable_for(name): f"%{name}" for name in names}

    def spell(piece: Piece) -> str:
        if escaped := _ESCAPED.fullmatch(piece.written):
            return escaped[1].replace("\\", "")
        if piece.kind != "variable":
            return _UNKNOWN
        if piece.definition is not None and not spellings.get(piece.name, "").startswith("%"):
            spellings[piece.name] = _spelling(piece.name, piece.definition)
        return spellings.get(piece.name) or _shared_spelling(piece.name)

    return spell


def _spelling(variable: str, definition: str) -> str:
    if definition.endswith("[0-9]+"):
        return definition.removesuffix("[0-9]+") + ("0" if variable[:4] != "GLOB" else _UNKNOWN)
    if definition.startswith("%"):
        return f"%{variable}"
    return variable if definition in (".*", ".+") else _UNKNOWN


def _shared_spelling(variable: str) -> str:
    """For one that another function's checks define."""
    if re.fullmatch(r"\$?ATTR\d+", variable):
        return "0"
    return (
        "!0"
        if re.fullmatch(r"\$?(?:META|TBAA|RNG|PROF|DBG|LOOP|ACC_GRP)\d+", variable)
        else _UNKNOWN
    )


def _with_entry_label(body: str) -> str:
    """A `phi` may name a first block whose label is not printed."""
    unknown = {name for name in _INCOMING.findall(body) if f"\n{name}:" not in f"\n{body}"}
    return f"{min(unknown)}:\n{body}" if len(unknown) == 1 and not _LABEL.match(body) else body


def _parameter_lists(source: Function, body: str) -> Iterator[str]:
    """Without a signature, a variable has the name of its argument, or of an earlier one."""
    by_type: dict[str, list[str]] = {}
    for parameter in source.parameters:
        plain, variable = parameter.name, f"%{variable_for(parameter.name[1:])}"
        is_spelled_out = re.search(rf"{re.escape(plain)}(?![-\w.$])", body)
        by_type.setdefault(parameter.type.name, []).append(plain if is_spelled_out else variable)
    orders = (islice(_orders(names), _MOST_BINDINGS + 1) for names in by_type.values())
    for chosen in islice(product(*orders), _MOST_BINDINGS + 1):
        names: Mapping[str, Iterator[str]] = dict(zip(by_type, map(iter, chosen), strict=True))
        types = (parameter.type.name for parameter in source.parameters)
        yield ", ".join(f"{type_} {next(names[type_])}" for type_ in types) + ")"


def _orders(names: Sequence[str]) -> Iterator[Sequence[str]]:
    is_fixed = any(name != name.upper() for name in names)
    return iter([names]) if is_fixed else permutations(names)
