"""Changes to a function's atomics and fences."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from checkgen.align import Pair
from checkgen.filecheck.pattern import Pattern
from checkgen.review.model import Flag, FlagName
from checkgen.review.renaming import Asserted
from checkgen.review.statements import Statement
from checkgen.targets.atomics.classify import Lowering, Operation, classify
from checkgen.targets.atomics.instructions import recognise, recognise_statement
from checkgen.words import quote

Key = tuple[str, ...]
Places = dict[tuple[Key, int], list[int]]
"""The rows of instructions, by what they are and by the number of barriers above them."""

_KINDS = {
    "native": "a native atomic",
    "cas-loop": "a CAS loop",
    "mixed": "native atomics with a CAS loop",
    "libcall": "a library call",
    "non-atomic": "non-atomic code",
}
_SCOPE = re.compile(
    r'syncscope\("[^"]*"\)|scope:\w+|\b(?:sc[01])\b'
    r"|(?<=\.)(?:cta|cluster|gpu|sys|gl)\b|(?<= )(?:[ion]sh|sy)(?=(?:ld|st)?$)"
)
_ORDERING = re.compile(
    r"\b(?:unordered|monotonic|relaxed|acquire|release|acq_rel|seq_cst)\b"
    r"|(?<=\.)(?:aq|rl|aqrl|sc(?=\.))\b|(?<=_)(?:db|relax|acq_rel|acq|rel)\b|^lock\b"
    r"|(?<=^ld)ap?(?=u?r|x|ex|[bh]?$)|(?<=^st)l(?=[rx]|ur|ex|[bh]?$)"
)
_A64_ORDERING = re.compile(
    r"(?:casp?|swpp?|(?:ld|st)(?:add|clr|eor|set|[su]m(?:ax|in))p?)(al|a|l)[bh]?"
)
_AMDGPU_ACCESS = re.compile(r"(?:global|flat|buffer|scratch)_(?:load|store)")
_CACHE_POLICY = re.compile(r" (scope:\w+|sc[01]|glc|dlc)\b")
_MIR_ACCESS = re.compile(
    r'\b(load store|load|store) ((?:syncscope\("[^"]*"\) )?'
    r"(?:(?:unordered|monotonic|acquire|release|acq_rel|seq_cst) )+)"
)
_MIR_FENCE = re.compile(
    r"\w*(?:FENCE|MEMBARRIER)\w*|(?:t2)?D[MS]B|(?:LW)?SYNC|BUFFER_(?:WB|INV)\w*"
)


class Finding(NamedTuple):
    flag: Flag
    old_rows: Sequence[int]
    """The statements that it is about."""
    new_rows: Sequence[int]


def atomic_findings(
    old: Asserted, new: Asserted, pairs: Sequence[Pair], renamed: Mapping[str, str]
) -> Iterator[Finding]:
    yield from _cache_policies(old, new, pairs)
    before, after = _lowering(old), _lowering(new)
    if not (before.operations or after.operations):
        return
    atomics = [[o for o in side.operations if not _is_fence(o)] for side in (before, after)]
    fences = [[o for o in side.operations if _is_fence(o)] for side in (before, after)]
    if detail := _lowering_change(before, after):
        yield _finding("atomic-lowering", detail, atomics)
    if before.fences != after.fences:
        yield _finding("fence-changed", _describe(before.fences, after.fences), fences)
    # Where fences came or went, that says it all; fences that stay may have been weakened.
    same_count = len(before.fences) == len(after.fences)
    compared = [before.operations, after.operations] if same_count else atomics
    for name, quality in _QUALITIES:
        was, now = ([quality(each) for each in side] for side in compared)
        # Where atomics came or went, only a quality that is new or gone is news.
        if was and now and (was != now if len(was) == len(now) else set(was) != set(now)):
            spellings = ([each.instruction.spelling for each in side] for side in compared)
            yield _finding(name, _describe(*spellings), compared)
    yield from _crossings(old, new, pairs, renamed, (before, after))


def _cache_policies(old: Asserted, new: Asserted, pairs: Sequence[Pair]) -> Iterator[Finding]:
    """On AMDGPU an atomic load or store is a plain one with bits that set its scope."""
    rows, was, now = [], [], []
    for i, j in pairs if new.language == "asm" else ():
        if i is not None and j is not None and old.statements[i].shape != new.statements[j].shape:
            sides = old.statements[i], new.statements[j]
            before, after = (_CACHE_POLICY.findall(each.shape) for each in sides)
            if before != after and _AMDGPU_ACCESS.match(sides[1].opcode):
                rows.append(j)
                was.append(" ".join([sides[0].opcode, *before]))
                now.append(" ".join([sides[1].opcode, *after]))
    if rows:
        yield Finding(Flag("scope-changed", _describe(was, now)), (), rows)


def _lowering(body: Asserted) -> Lowering:
    if body.language == "mir":
        return _mir_lowering(body.statements)
    # Most functions have no atomic, and far fewer shapes than lines.
    samples = {each.shape: each.text for each in body.statements}
    if body.language == "ir":
        samples = {shape: text for shape, text in samples.items() if _may_order_in_ir(shape)}
    if "lock" not in samples and not any(map(_is_atomic_or_fence, samples.values())):
        return Lowering("non-atomic", ())
    skipped = ("NOT", "LABEL")
    return classify(["" if each.directive in skipped else each.text for each in body.statements])


def _may_order_in_ir(shape: str) -> bool:
    return "atomic" in shape or "fence" in shape or "cmpxchg" in shape or "call " in shape


@lru_cache(maxsize=1 << 14)
def _is_atomic_or_fence(text: str) -> bool:
    plain = Pattern.parse(text).masked == text and "; " not in text
    return bool(recognise_statement(text.rstrip(";").lstrip("{ ")) if plain else recognise(text))


def _mir_lowering(statements: Sequence[Statement]) -> Lowering:
    """MIR states what is atomic in memory operands. Restate those as IR, for the classifier."""
    lines = []
    for each in statements:
        access = " :: " in each.text and _MIR_ACCESS.search(each.text)
        callee = re.search(r"&(__\w+)", each.text) if "&__" in each.text else None
        if not each.opcode:
            lines.append(f"{each.spellings[0]}:" if each.defines else "")
        elif access and access[1] != "load store":
            lines.append(f"{access[1]} atomic {access[2]}")
        elif access:
            compares = re.search(r"CMP_?(?:SWAP|XCHG)|CMPST|^CAS", each.opcode)
            lines.append(f"{'cmpxchg' if compares else 'atomicrmw op'} {access[2]}")
        elif _MIR_FENCE.fullmatch(each.opcode):
            lines.append("fence " + each.text.partition(", implicit")[0])
        elif "_ATOMIC_" in each.opcode:  # From an intrinsic, which states no ordering.
            lines.append("cmpxchg" if "CMPSWAP" in each.opcode else "atomicrmw op")
        else:
            blocks = [f"label %{name}" for name in each.spellings if name.startswith("bb.")]
            jump = re.fullmatch(r"G_BR|S_BRANCH|JMP_\d|t?2?B|PseudoBR", each.opcode)
            branch = f"{'br' if jump else 'branch'} {', '.join(blocks)}" if blocks else ""
            lines.append(f"call {callee[1]}" if callee else "" if "PHI" in each.opcode else branch)
    return classify(lines) if any(lines) else Lowering("non-atomic", ())


def _lowering_change(before: Lowering, after: Lowering) -> str:
    if before.kind != after.kind:
        return f"{_KINDS[before.kind]} became {_KINDS[after.kind]}"
    # One atomic among several may have changed sides.
    was, now = (
        {
            "CAS loops": sum(each.retried for each in side.operations),
            "library calls": sum(each.instruction.role == "libcall" for each in side.operations),
        }
        for side in (before, after)
    )
    for noun in was:
        if was[noun] != now[noun]:
            return f"{noun} went from {was[noun]} to {now[noun]}"
    if len(after.atomics) < len(before.atomics):
        return f"atomic instructions went from {len(before.atomics)} to {len(after.atomics)}"
    return ""


def _scope(operation: Operation) -> str:
    return " ".join(_SCOPE.findall(operation.instruction.spelling)) or "default"


def _ordering(operation: Operation) -> str:
    suffixed = _A64_ORDERING.fullmatch(operation.instruction.name)
    words = [suffixed[1]] if suffixed else _ORDERING.findall(operation.instruction.spelling)
    return " ".join(dict.fromkeys(words)) or "default"


_QUALITIES: tuple[tuple[FlagName, Callable[[Operation], str]], ...] = (
    ("ordering-changed", _ordering),
    ("scope-changed", _scope),
)


def _crossings(
    old: Asserted,
    new: Asserted,
    pairs: Sequence[Pair],
    renamed: Mapping[str, str],
    lowerings: tuple[Lowering, Lowering],
) -> Iterator[Finding]:
    """Instructions that are on another side of a fence, or of an atomic that orders like one."""
    barriers = [[each.row for each in side.operations if _orders(each)] for side in lowerings]
    if len(barriers[0]) != len(barriers[1]):
        # Only those that are still there can be crossed.
        rows = set(barriers[0]), set(barriers[1])
        kept = [(i, j) for i, j in pairs if i in rows[0] and j in rows[1]]
        barriers = [[row for row in side if row is not None] for side in zip(*kept, strict=True)]
    if not (barriers and barriers[0]):
        return
    # A line that was edited where it stands is still the same instruction.
    present = {each.shape for each in new.statements}
    edited = {
        i: new.statements[j].shape
        for i, j in pairs
        if i is not None and j is not None and old.statements[i].shape not in present
    }
    shapes = [edited.get(row, each.shape) for row, each in enumerate(old.statements)]
    # Lines of one shape that trade places differ only in their operands.
    for with_operands in (False, True):
        old_keys = [
            (shape, *[renamed.get(name, name) for name in each.names if with_operands])
            for shape, each in zip(shapes, old.statements, strict=True)
        ]
        new_keys = [(each.shape, *each.names * with_operands) for each in new.statements]
        was, now = _places(old, barriers[0], old_keys), _places(new, barriers[1], new_keys)
        left, arrived = _surplus(was, now), _surplus(now, was)
        if moved := [key for key in left if key in arrived]:
            break
    if moved:
        crossed = old.statements[barriers[0][0]] if len(barriers[0]) == 1 else None
        what = quote(new.statements[arrived[moved[0]][0]].opcode)
        more = f" and {len(moved) - 1} more" if moved[1:] else ""
        detail = f"{what}{more} moved across {quote(crossed.opcode) if crossed else 'a fence'}"
        old_rows = [row for key in moved for row in left[key]]
        new_rows = [row for key in moved for row in arrived[key]]
        yield Finding(Flag("moved-across-fence", detail), old_rows, new_rows)


def _places(body: Asserted, barriers: Sequence[int], keys: Sequence[Key]) -> Places:
    places: Places = {}
    for row, each in enumerate(body.statements):
        passed = bisect_left(barriers, row)
        if each.opcode and row not in barriers[passed : passed + 1]:
            places.setdefault((keys[row], passed), []).append(row)
    return places


def _surplus(one: Places, other: Places) -> dict[Key, list[int]]:
    found: dict[Key, list[int]] = {}
    for place, rows in one.items():
        if len(rows) > len(other.get(place, ())):
            found.setdefault(place[0], []).extend(rows)
    return found


def _is_fence(operation: Operation) -> bool:
    return operation.instruction.role == "fence"


def _orders(operation: Operation) -> bool:
    weak = {"default", "unordered", "monotonic", "relaxed", "relax"}
    return _is_fence(operation) or not weak.issuperset(_ordering(operation).split())


def _finding(name: FlagName, detail: str, sides: Iterable[Sequence[Operation]]) -> Finding:
    old_rows, new_rows = ([each.row for each in side] for side in sides)
    return Finding(Flag(name, detail), old_rows, new_rows)


def _describe(before: Sequence[str], after: Sequence[str]) -> str:
    gone, come = (
        ", ".join(quote(text) + f" ({count} times)" * (count > 1) for text, count in each.items())
        for each in (Counter(before) - Counter(after), Counter(after) - Counter(before))
    )
    if gone and come:
        return f"{gone} became {come}"
    return (
        f"{gone} removed" if gone else f"{come} added" if come else "the same ones, in other places"
    )
