"""Changes to a function's atomics and fences."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from checkgen.align import Pair
from checkgen.filecheck.pattern import Pattern
from checkgen.review.model import Flag, FlagName
from checkgen.review.names.renaming import Asserted
from checkgen.review.names.statements import Statement
from checkgen.review.risks.finding import Finding, describe
from checkgen.review.wording.edits import untyped
from checkgen.targets.atomics.classify import AtomicOperation, Lowering, classify
from checkgen.targets.atomics.essence import essence
from checkgen.targets.atomics.instructions import recognise, recognise_statement
from checkgen.targets.atomics.strength.amdgpu_rules import SCOPE_BITS
from checkgen.targets.atomics.tally import in_words, tally
from checkgen.words import quote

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
_A64_DISCARDS = re.compile(r"(?:swp|ld[a-z]{3,4}?)al?[bh]? \w+, [wx]zr,|casal?[bh]? [wx]zr,")
_NO_WORK = re.compile(
    r"(?:[sv]_(?:dual_|pk_)?)?mov|mv$|COPY|PHI|phi|s_(?:wait|nop|delay|clause)|v_accvgpr|lda?x|lr\.|ld\.|(?:buffer|global)_(?:wb|inv|gl)|fence|membar"
)
_AMDGPU_ACCESS = re.compile(r"(?:global|flat|buffer|scratch)_(?:load|store)")
_CACHE_POLICY = re.compile(rf" ({'|'.join(sorted(SCOPE_BITS))})\b")
_MIR_ACCESS = re.compile(
    r'\b(load store|load|store) ((?:syncscope\("[^"]*"\) )?'
    r"(?:(?:unordered|monotonic|acquire|release|acq_rel|seq_cst) )+)"
)
_MIR_FENCE = re.compile(
    r"\w*(?:FENCE|MEMBARRIER)\w*|(?:t2)?D[MS]B|(?:LW)?SYNC|BUFFER_(?:WB|INV)\w*"
)


def atomic_findings(
    old: Asserted, new: Asserted, pairs: Sequence[Pair], before: Lowering, after: Lowering
) -> Iterator[Finding]:
    yield from _cache_policies(old, new, pairs)
    if not (before.operations or after.operations):
        return
    atomics = [[o for o in side.operations if not _is_fence(o)] for side in (before, after)]
    fences = [[o for o in side.operations if _is_fence(o)] for side in (before, after)]
    if detail := _split_or_joined((old, new), (before, after)) or _lowering_change(before, after):
        yield _finding("atomic-lowering", detail, atomics)
    else:
        yield from _other_operations((old, new), atomics)
    if before.fences != after.fences:
        yield _finding("fence-changed", describe(before.fences, after.fences), fences)
    # Where fences came or went, that says it all; fences that stay may have been weakened.
    same_count = len(before.fences) == len(after.fences)
    compared = [before.operations, after.operations] if same_count else atomics
    for name, quality in _QUALITIES:
        was, now = ([quality(each) for each in side] for side in compared)
        # Where atomics came or went, only a quality that is new or gone is news.
        if was and now and (was != now if len(was) == len(now) else set(was) != set(now)):
            spellings = ([each.instruction.spelling for each in side] for side in compared)
            yield _finding(name, describe(*spellings), compared)


def _other_operations(
    bodies: tuple[Asserted, Asserted], atomics: Sequence[Sequence[AtomicOperation]]
) -> Iterator[Finding]:
    """Atomics that do something else, or to values of another sign or width."""
    sides = list(zip(bodies, atomics, strict=True))
    was, now = (
        [essence(e.instruction, body.statements[e.row].text) for e in side] for body, side in sides
    )
    if Counter(was) - Counter(now):
        spelled = [[each.instruction.name for each in side] for side in atomics]
        detail = (
            describe(*spelled) if Counter(spelled[0]) != Counter(spelled[1]) else describe(was, now)
        )
        yield _finding("atomic-changed", detail, atomics)
        return
    old_loops, new_loops = (_loop_work(body, side) for body, side in sides)
    if Counter(old_loops.values()) != Counter(new_loops.values()):
        detail = f"in a CAS loop, {describe(list(old_loops.values()), list(new_loops.values()))}"
        yield Finding(Flag("atomic-changed", detail), list(old_loops), list(new_loops))
    was, now = ([_discards(body.statements[each.row]) for each in side] for body, side in sides)
    if lost := Counter(filter(None, now)) - Counter(was):
        detail = (
            f"{quote(next(iter(lost)))} loads into the zero register, and so no longer acquires"
        )
        yield _finding("ordering-changed", detail, atomics)


def _loop_work(body: Asserted, atomics: Sequence[AtomicOperation]) -> dict[int, str]:
    """The opcodes that compute the value which each retried CAS stores, by row."""
    found = {}
    for row in (each.row for each in atomics if each.retried):
        while (
            (row := row - 1) >= 0 and row not in found and ":" not in body.statements[row].shape[:2]
        ):
            found[row] = untyped(body.statements[row].opcode)
    return {row: name for row, name in found.items() if name and not _NO_WORK.match(name)}


def _discards(statement: Statement) -> str:
    """The opcode of an AArch64 atomic that acquires in name only."""
    return statement.opcode if _A64_DISCARDS.match(statement.text) else ""


def ordering_rows(found: Lowering) -> list[int]:
    """The rows of fences, and of atomics that order like one."""
    return [each.row for each in found.operations if _orders(each)]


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
        yield Finding(Flag("scope-changed", describe(was, now)), (), rows)


def lowering(body: Asserted) -> Lowering:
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


def _split_or_joined(bodies: Sequence[Asserted], lowerings: Sequence[Lowering]) -> str:
    """For atomics that became more and narrower, or fewer and wider."""
    was, now = (
        tally(found, [each.text for each in body.statements])
        for body, found in zip(bodies, lowerings, strict=True)
    )
    widths = [{each.bits for each in side} or {0} for side in (was, now)]
    numbers = [sum(each.number for each in side) for side in (was, now)]
    if widths[0] == widths[1] or numbers[0] == numbers[1] or 0 in widths[0] | widths[1]:
        return ""
    return f"{in_words(was)} became {in_words(now)}"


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


def _scope(operation: AtomicOperation) -> str:
    return " ".join(_SCOPE.findall(operation.instruction.spelling)) or "default"


def _ordering(operation: AtomicOperation) -> str:
    suffixed = _A64_ORDERING.fullmatch(operation.instruction.name)
    words = [suffixed[1]] if suffixed else _ORDERING.findall(operation.instruction.spelling)
    return " ".join(dict.fromkeys(words)) or "default"


_QUALITIES: tuple[tuple[FlagName, Callable[[AtomicOperation], str]], ...] = (
    ("ordering-changed", _ordering),
    ("scope-changed", _scope),
)


def _is_fence(operation: AtomicOperation) -> bool:
    return operation.instruction.role == "fence"


def _orders(operation: AtomicOperation) -> bool:
    weak = {"default", "unordered", "monotonic", "relaxed", "relax"}
    return _is_fence(operation) or not weak.issuperset(_ordering(operation).split())


def _finding(name: FlagName, detail: str, sides: Iterable[Sequence[AtomicOperation]]) -> Finding:
    old_rows, new_rows = ([each.row for each in side] for side in sides)
    return Finding(Flag(name, detail), old_rows, new_rows)
