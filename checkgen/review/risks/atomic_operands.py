"""Changes to what an atomic is given, which running one thread cannot show or nothing runs."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from checkgen.atomics import traits
from checkgen.atomics.classify import Lowering
from checkgen.code.instruction import parse_line
from checkgen.code.ir_types import first_data_type, value_type
from checkgen.code.machine import Machine, is_spill
from checkgen.review.dataflow.build.graph import Node
from checkgen.review.dataflow.difference import Dataflow
from checkgen.review.flags import Flag, replaced
from checkgen.review.names.renaming import Asserted
from checkgen.review.names.statements import Statement
from checkgen.review.risks.finding import Finding

_ATOMIC_ACCESS = re.compile(r"\b(?:load|store) atomic ")
_VOLATILE_ACCESS = re.compile(r"\b(?:load|store) volatile ")
_ADDRESSED = re.compile(r"[(\[]|^(?:global|flat|buffer|ds)_")
_OWN_MEMORY = re.compile(r"[(\[]%?[er]?sp\b|\.param|CPI|^lea|^s_")
_ALIGNMENT = re.compile(r", align (\d+)")
_ORDERINGS = {"0": "relaxed", "2": "acquire", "3": "release", "4": "acq_rel", "5": "seq_cst"}
_ORDERING_ARGUMENT = re.compile(r"i32 (?:\w+ )?([0-5])[,)]")
_SETS_A_CONSTANT = re.compile(r"(?:[sv]_)?(?:mov|li\b|ldi|push|lg?hi|i32\.const|\w+ .*zero)")
_SMALL_CONSTANT = re.compile(r"[$#]?([2-5])")
_TO_A_BLOCK = re.compile(r" .*BB\d+_\d+|[ ,]\d+[bf]$")


def operand_findings(
    bodies: tuple[Asserted, Asserted], lowerings: tuple[Lowering, Lowering], machine: Machine | None
) -> Iterator[Finding]:
    old, new = bodies
    if new.language in ("asm", "ptx") and old.is_unbroken and new.is_unbroken:
        yield from _torn(old, new, machine)
    if new.language == "asm" and old.is_unbroken and new.is_unbroken:
        yield from _lost_volatile(old, new, machine)
    if not all(side.atomics for side in lowerings):
        return
    rows = [
        [row for atomic, row, _ in side.operations if atomic.role != "fence"] for side in lowerings
    ]
    was, now = (
        [body.statements[row] for row in own] for body, own in zip(bodies, rows, strict=True)
    )
    flags = [*_other_promises(was, now), *_lower_alignment(was, now)]
    if all(any(name.startswith("__atomic") for name in side.atomics) for side in lowerings):
        before, after = map(_orderings_passed, bodies)
        flags += [replaced("ordering-changed", before, after)] if before != after else []
    yield from (Finding(flag, *rows) for flag in flags)


def _other_promises(was: Sequence[Statement], now: Sequence[Statement]) -> Iterator[Flag]:
    before, after = ([traits.promises(own.text) for own in side] for side in (was, now))
    # Where atomics came or went, only a promise that is new or gone is news.
    if before != after if len(was) == len(now) else set(before) != set(after):
        old, new = (list(map(_with_promises, side)) for side in (was, now))
        yield replaced("atomic-changed", old, new)


def _with_promises(atomic: Statement) -> str:
    promises = traits.promises(atomic.text)
    return atomic.opcode if promises in atomic.opcode else f"{atomic.opcode} {promises}"


def _lower_alignment(was: Sequence[Statement], now: Sequence[Statement]) -> Iterator[Flag]:
    for old, new in zip(was, now, strict=False) if len(was) == len(now) else ():
        before, after = _ALIGNMENT.search(old.text), _ALIGNMENT.search(new.text)
        if before and after and int(after[1]) < int(before[1]):
            yield replaced("atomic-changed", [before[0][2:]], [after[0][2:]])


def _orderings_passed(body: Asserted) -> list[str]:
    """In assembly, any small constant that is put in a register or pushed may be one."""
    if body.language == "ir":
        calls = (own.text for own in body.statements if "@__atomic" in own.text)
        numbers = [
            number
            for call in calls
            for number in _ORDERING_ARGUMENT.findall(call)[-2 if "compare_" in call else -1 :]
        ]
    else:
        lines = (own.instruction for own in body.statements)
        setters = (line for line in lines if _SETS_A_CONSTANT.match(line.code))
        found = (_SMALL_CONSTANT.fullmatch(operand) for own in setters for operand in own.operands)
        numbers = sorted(constant[1] for constant in found if constant)
    return [_ORDERINGS.get(number, "consume") for number in numbers]


def _torn(old: Asserted, new: Asserted, machine: Machine | None) -> Iterator[Finding]:
    """An atomic load or store is mostly a plain one, which must keep its size."""
    types = [first_data_type(line) for line in new.source if _ATOMIC_ACCESS.search(line)]
    if not types:
        return
    sizes = {value_type(type_).size // 8 for type_ in types if type_}
    before, after = (_accesses(body, machine) for body in (old, new))
    if all(size for side in (before, after) for _, size in side.values()):
        lost = Counter(size for _, size in before.values()) - Counter(s for _, s in after.values())
        is_torn = bool(lost.keys() & sizes if all(types) else lost)
    else:
        is_torn = bool(Counter(before.values()) - Counter(after.values()))
    if is_torn:
        was, now = ([form for form, _ in side.values()] for side in (before, after))
        yield Finding(replaced("atomic-changed", was, now, "torn"), list(before), list(after))


def _lost_volatile(old: Asserted, new: Asserted, machine: Machine | None) -> Iterator[Finding]:
    """Assembly does not mark them, but cannot have fewer accesses than the IR has volatile ones."""
    if asked := sum(bool(_VOLATILE_ACCESS.search(line)) for line in new.source):
        before, after = (_accesses(body, machine) for body in (old, new))
        if len(after) < min(asked, len(before)):
            flag = Flag("volatile-lost", "volatile", before=len(before), after=len(after))
            yield Finding(flag, list(before), list(after))


def _accesses(body: Asserted, machine: Machine | None) -> dict[int, tuple[str, int]]:
    """By row, each one's opcode, and its size where that is known."""
    found = {}
    for row, statement in enumerate(body.statements):
        code = statement.instruction.code
        if not statement.opcode or _OWN_MEMORY.search(code) or is_spill(statement.text):
            continue
        [effects] = machine.effects([statement.text]) if machine else [()]
        if effects and effects[0].kind != "unknown":
            if effects[0].order in ("load", "store") or effects[0].place.size:
                found[row] = statement.opcode, effects[0].place.size
        elif _ADDRESSED.search(code):
            found[row] = statement.opcode, 0
    return found


def fed_otherwise(flow: Dataflow, lowerings: tuple[Lowering, Lowering]) -> Iterator[Finding]:
    """The operations that changed among those which lead to an atomic, or end its loop."""
    sinks = map(_sinks, lowerings, flow.lines)
    feeding = [
        _leading_to(node for node in graph.operations if node.row in rows)
        for graph, rows in zip((flow.old, flow.new), sinks, strict=True)
    ]
    arguments = flow.machine.constant_loads(flow.header)
    remarked = (remark.node for remark in flow.remarks if remark.kind == "operands")
    # An atomic that is only respelled is told apart by its name.
    rewritten = (node for node in flow.rewritten if not _is_respelled_atomic(node))
    changed = flow.removed, [*flow.added, *rewritten, *filter(None, remarked)]
    gone, come = (
        [node for node in nodes if node in fed and not node.key.startswith(arguments)]
        for nodes, fed in zip(changed, feeding, strict=True)
    )
    if gone or come:
        subject = flow.code(come[0], True) if come else flow.code(gone[0], False)
        rows = ([node.row for node in side] for side in (gone, come))
        yield Finding(Flag("atomic-changed", "fed-otherwise", subject.partition(" ")[0]), *rows)


def _is_respelled_atomic(node: Node) -> bool:
    assert node.effect and node.partner
    old, new = (side.key.partition(" ") for side in (node.partner, node))
    offsets = [re.findall(r"offset:\S+", operands) for _, _, operands in (old, new)]
    return node.effect.order == "barrier" and offsets[0] == offsets[1]


def fed_otherwise_by_line(
    bodies: tuple[Asserted, Asserted], lowerings: tuple[Lowering, Lowering]
) -> Iterator[Finding]:
    """Without dataflow, a line may feed each later one that names one of its registers."""
    was, now = map(_feeding_lines, bodies, lowerings)
    old, new = (Counter(own.shape for own in side.values()) for side in (was, now))
    gone = [row for row, own in was.items() if old[own.shape] > new[own.shape]]
    come = [row for row, own in now.items() if new[own.shape] > old[own.shape]]
    if (gone or come) and all(lowering.atomics for lowering in lowerings):
        subject = now[come[0]].opcode if come else was[gone[0]].opcode
        yield Finding(Flag("atomic-changed", "fed-otherwise", subject), gone, come)


def _feeding_lines(body: Asserted, lowering: Lowering) -> dict[int, Statement]:
    sinks = _sinks(lowering, [statement.text for statement in body.statements])
    atomics = {row for _, row, _ in lowering.operations}
    found, wanted = {}, set[str]()
    for row, statement in reversed([*enumerate(body.statements)]):
        if statement.opcode and (row in sinks or not wanted.isdisjoint(statement.names)):
            wanted.update(statement.names)
            if row not in atomics and not traits.LOOP_OVERHEAD.match(statement.opcode):
                found[row] = statement
    return found


def _sinks(lowering: Lowering, lines: Sequence[str]) -> set[int]:
    """The rows of the atomics, and of the first branch after each that is retried."""
    rows = {row for atomic, row, _ in lowering.operations if atomic.role in ("cas", "rmw")}
    for _, row, _ in filter(lambda operation: operation.retried, lowering.operations):
        branches = (
            at for at in range(row, len(lines)) if _TO_A_BLOCK.search(parse_line(lines[at]).code)
        )
        rows.update(islice(branches, 1))
    return rows


def _leading_to(sinks: Iterable[Node]) -> set[Node]:
    found = list(sinks)
    seen = set(found)
    for node in found:
        new = {value[0] for value in node.inputs if not isinstance(value, str)} - seen
        seen |= new
        found += new
    return seen
