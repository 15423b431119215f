"""Which lines of IR moved without changing what the function does."""

from bisect import bisect
from collections.abc import Sequence

from checkgen.align import Pair
from checkgen.code.ir_order import order_of
from checkgen.review.names.statements import Statement

_Move = tuple[int, int]


def with_harmless_moves(
    old: Sequence[Statement],
    new: Sequence[Statement],
    pairs: Sequence[Pair],
    moves: Sequence[_Move],
) -> list[Pair]:
    """The pairs, with each line that may move facing its old self at its new place."""
    if not moves or not _defines_before_use(new):
        return list(pairs)
    steady = [(i, j) for i, j in pairs if i is not None and j is not None]
    orders = {pair: _order(old[pair[0]], new[pair[1]]) for pair in (*steady, *moves)}
    blocks = _Dividers([pair for pair in steady if orders[pair] == "fixed"])
    writes = _Dividers([pair for pair, order in orders.items() if order not in ("free", "load")])
    keeps_memory_order = not any(
        writes.crossed(p) for p, order in orders.items() if order != "free"
    )
    harmless = {
        j: i
        for i, j in moves
        if old[i].directive == new[j].directive == "NEXT"
        and not blocks.crossed((i, j))
        and (orders[i, j] == "free" or (keeps_memory_order and orders[i, j] != "fixed"))
    }
    gone = set(harmless.values())
    return [(i if j is None else harmless.get(j, i), j) for i, j in pairs if i not in gone]


class _Dividers:
    def __init__(self, pairs: Sequence[_Move]) -> None:
        self._old, self._new = sorted(i for i, _ in pairs), sorted(j for _, j in pairs)

    def crossed(self, pair: _Move) -> bool:
        return bisect(self._old, pair[0]) != bisect(self._new, pair[1])


def _order(old: Statement, new: Statement) -> str:
    orders = {
        "free" if statement.opcode == "phi" else order_of(statement.opcode, statement.text)
        for statement in (old, new)
    }
    return orders.pop() if len(orders) == 1 else "fixed"


def _defines_before_use(statements: Sequence[Statement]) -> bool:
    """Whether each block has its `phi`s first, and every other value before its users."""
    used: set[str] = set()
    has_begun = False
    for statement in statements:
        if not statement.opcode:
            used, has_begun = set(), False
        elif statement.opcode == "phi":
            if has_begun:
                return False
        elif not used.isdisjoint(statement.defines):
            return False
        else:
            used.update(statement.names)
            has_begun = True
    return True
