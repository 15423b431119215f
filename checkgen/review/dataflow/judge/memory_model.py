"""Which waits are there for the memory model, and not for a register."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checkgen.code.machine import Counters
from checkgen.review.dataflow.build.graph import Node
from checkgen.review.dataflow.judge.waits import Timeline, union

_ACQUIRES = re.compile("acquire|acq_rel|seq_cst|volatile")
_RELEASES = re.compile("release|acq_rel|seq_cst|volatile")
_TOUCHES_MEMORY = re.compile("load|store|atomic|xchg|call|fence")


class Overtaking(NamedTuple):
    """An operation that only one version starts while another may be under way."""

    node: Node
    earlier: Node | None
    """None for whatever a wait beside it was meant for."""
    orders_memory: bool


class MemoryModel:
    """An atomic load or store looks like a plain one, so the test's IR says if there may be any."""

    def __init__(self, source: Sequence[str], counters: Counters) -> None:
        self._counters = counters
        text = "\n".join(source)
        is_known = _TOUCHES_MEMORY.search(text)
        self._acquires = not is_known or bool(_ACQUIRES.search(text))
        self._releases = not is_known or bool(_RELEASES.search(text))
        ordered = source if self._acquires or self._releases else ()
        loads = [line for line in ordered if "load " in line or line.startswith("fence")]
        stores = [line for line in ordered if line.startswith(("store", "fence"))]
        self._load_acquires = any(map(_ACQUIRES.search, loads))
        self._store_releases = any(map(_RELEASES.search, stores))
        # These wait for all that came before, whatever follows them.
        self._orders_all = "volatile" in text or any(
            "fence" in line or "seq_cst" in line for line in loads
        )

    def overtakings(self, waiting: Timeline, hasty: Timeline) -> Iterator[Overtaking]:
        """Where `hasty` no longer waits for something, and more than a register depends on that."""
        for row, node in hasty.nodes.items():
            if not (node.partner and node.effect and node.partner in waiting.bits):
                continue
            missed = hasty.under_way.get(row, 0) & ~waiting.under_way.get(node.partner.row, 0)
            missed = missed and missed & hasty.paired
            # What changed places with it is for the check on order to judge.
            missed = missed and missed & ~(waiting.above[node.partner.row] ^ hasty.above[row])
            ordered = missed and missed & self._must_have_ended(node, hasty)
            if found := ordered or (missed if node.effect.flow == "return" else 0):
                yield Overtaking(node, hasty.latest(found), bool(ordered))
            elif self._lost_its_wait(node, waiting, hasty):
                yield Overtaking(node, None, True)

    def _must_have_ended(self, node: Node, timeline: Timeline) -> int:
        kind = self._kind(node)
        if not kind:
            return 0
        if self._releases_at(kind):
            kinds = {"load", "store", "atomic", "fence"}
        else:
            kinds = set(filter(self._acquires_at, ("load", "atomic", "fence")))
        pending = timeline.operations_in(timeline.under_way[node.row])
        return union(
            [timeline.bits[earlier] for earlier in pending if self._kind(earlier) in kinds]
        )

    def _releases_at(self, kind: str) -> bool:
        rules = {"fence": True, "atomic": self._releases, "store": self._store_releases}
        return rules.get(kind, False) or self._orders_all

    def _acquires_at(self, kind: str) -> bool:
        rules = {"fence": True, "atomic": self._acquires, "load": self._load_acquires}
        return rules.get(kind, False)

    def _lost_its_wait(self, node: Node, waiting: Timeline, hasty: Timeline) -> bool:
        """A wait beside an atomic counts even if nothing seems to be under way, unless it moved."""
        assert node.partner
        kind = self._kind(node)
        if not (self._acquires or self._releases or kind == "fence"):
            return False
        for step, orders in ((-1, self._releases_at), (1, self._acquires_at)):
            if kind and kind != "exit" and orders(kind):
                lost = waiting.emptied_beside(node.partner.row, step)
                lost -= hasty.emptied_beside(node.row, step)
                # A function does not start by waiting for its caller's stores.
                if self._counters.has_caller and "store" in lost:
                    return True
                if any(hasty.full_waits[queue] < waiting.full_waits[queue] for queue in lost):
                    return True
        return False

    def _kind(self, node: Node) -> str:
        assert node.effect
        return "exit" if node.effect.flow else self._counters.role(node.effect)
