"""Give regenerated checks the variable names of the old ones, whoever chose those."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Hashable, Sequence
from typing import NamedTuple

from checkgen.filecheck.directives import parse_directives
from checkgen.filecheck.pattern import Pattern, Piece
from checkgen.repair.generated.formats.ir.old_names import HOLE, NamedLine, keep_old_names
from checkgen.repair.generated.formats.mlir.sections import Names
from checkgen.testfile.attribution import label_name
from checkgen.testfile.languages.mlir import split_parts

_IGNORED = re.compile(rf"\s+|[%^#!@](?={HOLE})")
_OPERATION = re.compile(rf"{HOLE}[^=]*=\"?[\w.]*|{HOLE}:")


_Renamed = dict[int, dict[int, str]]
"""The names that replace the default ones, by line and place."""


class _Check(NamedTuple):
    row: int
    pattern: Pattern
    shape: str
    variables: list[Piece]


class _Scope(NamedTuple):
    """A label, and the checks under its prefix down to the next."""

    part: int
    label: str
    prefix: str
    occurrence: int


def with_old_names(old: Sequence[str], new: Sequence[str], prefixes: Collection[str]) -> list[str]:
    """The `new` lines. Both have the same input, and so the same parts."""
    before = _scopes(old, prefixes)
    if not any(before.values()):
        return list(new)
    after = _scopes(new, prefixes)
    is_split = all(map(_is_self_contained, _by_part(after, True).values()))
    parts_before = _by_part(before, is_split)
    names: _Renamed = {}
    for part, checks in _by_part(after, is_split).items():
        _rename(
            _lasting(parts_before.get(part, []), "old"), _lasting(checks, "new"), names, prefixes
        )
    under_any_prefix = {scope._replace(prefix=""): checks for scope, checks in before.items()}
    for scope, checks in after.items():
        earlier = before.get(scope) or under_any_prefix.get(scope._replace(prefix=""), [])
        _rename(_locals(earlier, {}, "old"), _locals(checks, names, "new"), names, prefixes)
    lines = list(new)
    for check in (each for checks in after.values() for each in checks if each.row in names):
        start = lines[check.row].removesuffix(str(check.pattern))
        lines[check.row] = start + _respelled(check, names[check.row])
    return lines


def _scopes(lines: Sequence[str], prefixes: Collection[str]) -> dict[_Scope, list[_Check]]:
    """The checks that have variables."""
    scopes: defaultdict[_Scope, list[_Check]] = defaultdict(list)
    for number, part in enumerate(split_parts(lines)):
        current = {prefix: _Scope(number, "", prefix, 0) for prefix in prefixes}
        seen: Counter[tuple[str, str]] = Counter()
        for each in parse_directives("\n".join(lines[part.start : part.stop]), prefixes):
            if each.suffix == "LABEL":
                key = label_name(each.pattern), each.prefix
                seen[key] += 1
                current[each.prefix] = _Scope(number, *key, seen[key])
            elif "[[" in each.pattern:
                pattern = each.parsed
                variables = [piece for piece in pattern.pieces if piece.kind == "variable"]
                shape = pattern.respelled(lambda p: HOLE if p.kind == "variable" else p.written)
                check = _Check(
                    part.start + each.line - 1, pattern, _IGNORED.sub("", shape), variables
                )
                scopes[current[each.prefix]].append(check)
    return scopes


def _by_part(scopes: dict[_Scope, list[_Check]], is_split: bool) -> dict[int, list[_Check]]:
    parts: defaultdict[int, list[_Check]] = defaultdict(list)
    for scope, checks in scopes.items():
        parts[scope.part if is_split else 0] += checks
    return {part: sorted(checks) for part, checks in parts.items()}


def _is_self_contained(checks: Sequence[_Check]) -> bool:
    variables = [each for check in checks for each in check.variables]
    return {each.name for each in variables} <= {each.name for each in variables if each.definition}


class _Mention(NamedTuple):
    check: _Check
    place: int
    """Among the variables of its check."""
    value: str
    """The name, then a blank and what tells this value from others of that name."""


def _lasting(checks: Sequence[_Check], side: str) -> list[_Mention]:
    """An alias that several prefixes define is still one."""
    return [
        _Mention(check, place, f"{each.name} {side}")
        for check in checks
        for place, each in enumerate(check.variables)
        if each.name[0] == "$"
    ]


def _locals(checks: Sequence[_Check], names: _Renamed, side: str) -> list[_Mention]:
    """One that is defined again is another value. Lines differ by the aliases that they use."""
    versions: Counter[str] = Counter()
    mentions = []
    for check in checks:
        renamed = names.get(check.row, {})
        numbered = list(enumerate(check.variables))
        if aliases := [renamed.get(n, each.name) for n, each in numbered if each.name[0] == "$"]:
            check = check._replace(shape=" ".join([check.shape, *aliases]))
        for place, each in numbered:
            if each.name[0] != "$":
                versions[each.name] += bool(each.definition)
                mentions.append(_Mention(check, place, f"{each.name} {side}{versions[each.name]}"))
    return mentions


def _rename(
    before: Sequence[_Mention],
    after: Sequence[_Mention],
    names: _Renamed,
    reserved: Collection[str],
) -> None:
    """Adds to `names`."""
    if not (before and after):
        return
    kept = {value: each.split()[0] for value, each in _counterparts(before, after).items()}
    unused = Names(frozenset({*kept.values(), *reserved}))
    last = {each.value: position for position, each in enumerate(after)}
    final: dict[str, str] = {}
    needed_until: dict[str, int] = {}
    for position, (check, place, value) in enumerate(after):
        default = value.split()[0]
        if value not in final:
            name = kept.get(value, "")
            if not name or needed_until.get(name, -1) > position:
                name = unused.fresh(re.sub(r"_\d+$", "", default))
            final[value], needed_until[name] = name, last[value]
        if final[value] != default:
            names.setdefault(check.row, {})[place] = final[value]


def _counterparts(before: Sequence[_Mention], after: Sequence[_Mention]) -> dict[str, str]:
    """The old value for each new one that has one."""
    if [each.check.shape for each in before] == [each.check.shape for each in after]:
        pairs = {(new.value, old.value) for old, new in zip(before, after, strict=True)}
        if len(pairs) == len(dict(pairs)) == len({old for _, old in pairs}):
            return dict(pairs)
    numbers: dict[Hashable, int] = {}
    was, now = (_computations(each, numbers) for each in (before, after))
    found: dict[str, str] = {}
    # First by how a value is computed; of two that are computed alike, by where they are used.
    for length in (None, 2, 1):
        old_values = _unique(was, length, set(found.values()))
        new_values = _unique(now, length, found)
        found |= {new: old_values[key] for key, new in new_values.items() if key in old_values}
    # Then by the place of a line. Where it has changed, its operation is enough to go by.
    for lines_of in (_lines, _definitions):
        settled = set(found.values())
        named = keep_old_names(lines_of(before, {}), lines_of(after, found), settled.__contains__)
        found |= {new: old for new, old in named.items() if old != new}
    return found


def _computations(
    mentions: Sequence[_Mention], numbers: dict[Hashable, int]
) -> dict[str, list[int]]:
    """For each value, a number for its definition and for each use. Alike ones have one number."""
    values: dict[str, list[int]] = {}
    for shape, named in _lines(mentions, {}):
        operands = tuple(values[each][0] if each in values else None for each in named)
        for place, each in enumerate(named):
            number = numbers.setdefault((shape, operands, place), len(numbers))
            values.setdefault(each, []).append(number)
    return values


def _unique(
    values: dict[str, list[int]], length: int | None, settled: Container[str]
) -> dict[tuple[int, ...], str]:
    """The values whose first `length` numbers no other has."""
    keys = {value: tuple(each[:length]) for value, each in values.items() if value not in settled}
    counts = Counter(keys.values())
    return {key: value for value, key in keys.items() if counts[key] == 1}


def _lines(mentions: Sequence[_Mention], known: dict[str, str]) -> list[NamedLine]:
    values: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
    for check, _, value in mentions:
        values[check.row, check.shape].append(known.get(value, value))
    return [NamedLine(shape, each) for (_, shape), each in values.items()]


def _definitions(mentions: Sequence[_Mention], known: dict[str, str]) -> list[NamedLine]:
    return [
        NamedLine("".join(_OPERATION.findall(check.shape)[:1]), [known.get(value, value)])
        for check, place, value in mentions
        if check.variables[place].definition
    ]


def _respelled(check: _Check, names: dict[int, str]) -> str:
    places = iter(range(len(check.variables)))

    def spell(piece: Piece) -> str:
        if piece.kind != "variable":
            return piece.written
        return f"[[{names.get(next(places), piece.name)}{piece.beside_name}]]"

    return check.pattern.respelled(spell)
