"""The control-flow graph of a function, whose nodes are its instructions or its blocks."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property


class FlowGraph:
    def __init__(self, jumps: Sequence[Sequence[int]], falls_through: Sequence[bool]) -> None:
        """For each node, where it may jump to and whether it may go on to the next."""
        self.successors = [list(targets) for targets in jumps]
        for node in range(len(jumps) - 1):
            if falls_through[node]:
                self.successors[node].append(node + 1)

    @cached_property
    def predecessors(self) -> list[list[int]]:
        found: list[list[int]] = [[] for _ in self.successors]
        for node, successors in enumerate(self.successors):
            for successor in successors:
                found[successor].append(node)
        return found

    def edges(self, forward: bool) -> list[list[int]]:
        return self.successors if forward else self.predecessors

    def reached(
        self,
        starts: Iterable[int],
        stops: Callable[[int], bool] = lambda node: False,
        forward: bool = True,
    ) -> set[int]:
        """The nodes that paths from `starts` come to. A path ends on a node that `stops` it."""
        edges, pending = self.edges(forward), list(starts)
        found: set[int] = set()
        while pending:
            if (node := pending.pop()) not in found:
                found.add(node)
                if not stops(node):
                    pending += edges[node]
        return found

    def on_cycle(self, node: int) -> bool:
        component = self._components
        return any(component[successor] == component[node] for successor in self.successors[node])

    @cached_property
    def _components(self) -> dict[int, int]:
        """Each node's strongly connected component, by Kosaraju's two searches."""
        finished: list[int] = []
        seen: set[int] = set()
        pending = [(node, False) for node in range(len(self.successors))]
        while pending:
            node, leaving = pending.pop()
            if leaving:
                finished.append(node)
            elif node not in seen:
                seen.add(node)
                pending.append((node, True))
                pending += ((successor, False) for successor in self.successors[node])
        components: dict[int, int] = {}
        for root in reversed(finished):
            members = [root]
            while members:
                if (node := members.pop()) not in components:
                    components[node] = root
                    members += self.predecessors[node]
        return components
