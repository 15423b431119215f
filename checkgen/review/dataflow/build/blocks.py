"""A function's blocks, and which block of one version continues which of the other."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from checkgen.align import align
from checkgen.code.flow import FlowGraph
from checkgen.code.machine import Effect

Effects = Sequence[tuple[Effect, ...]]
"""Those of each line."""

_ENDS = ("branch", "jump", "indirect", "tail", "return", "stop")


@dataclass(eq=False)
class Block:
    start: int
    """The row of its label, or of its first line."""
    label: str = ""
    rows: list[int] = field(default_factory=list)
    successors: list["Block"] = field(default_factory=list)
    """The block that it may jump to, then the one that it may fall into."""
    predecessors: list["Block"] = field(default_factory=list)
    falls_through: bool = True
    runs_on: bool = False
    """Whether control leaves it past the last checked line."""
    block_pair: int = 0
    """Equal for two blocks that continue each other."""


def find_blocks(effects: Effects) -> tuple[list[Block], bool]:
    """The blocks, and whether the lines show every way into them."""
    blocks = _cut(effects)
    labelled = {block.label: node for node, block in enumerate(blocks) if block.label}
    is_complete = len(labelled) == sum(bool(block.label) for block in blocks)
    jumps = []
    for block in blocks:
        last = effects[block.rows[-1]][0] if block.rows else Effect("")
        is_seen = last.flow in ("branch", "jump") and last.target in labelled
        jumps.append([labelled[last.target]] if is_seen else [])
        is_complete &= is_seen or last.flow not in ("branch", "jump", "indirect")
        block.falls_through = last.flow == "branch" or last.flow not in _ENDS
    graph = FlowGraph(jumps, [block.falls_through for block in blocks])
    reached = graph.reached([0])
    # Landing pads and the cases of a jump table have labels that no line names.
    hidden = set(labelled.values()) - reached
    reached |= graph.reached(hidden)
    for node, block in enumerate(blocks):
        block.successors = [blocks[successor] for successor in graph.successors[node]]
        block.predecessors = [
            blocks[other] for other in graph.predecessors[node] if other in reached
        ]
    blocks[-1].runs_on = blocks[-1].falls_through and len(blocks) - 1 in reached
    return blocks, is_complete and not hidden


def _cut(effects: Effects) -> list[Block]:
    blocks, has_ended = [Block(0)], False
    for row, line in enumerate(effects):
        if not line:
            continue
        flow = line[0].flow
        if has_ended or flow == "label" or (flow == "block" and blocks[-1].rows):
            blocks.append(Block(row, line[0].target if flow == "label" else ""))
        if flow not in ("label", "block"):
            blocks[-1].rows.append(row)
        has_ended = flow in _ENDS
    return blocks


def pair_blocks(
    old: Sequence[Block], new: Sequence[Block], effects: tuple[Effects, Effects]
) -> bool:
    """Number the block pairs, and say whether control flows alike in both versions."""
    for side in (old, new):
        for index, block in enumerate(side):
            block.block_pair = index
    if _edges(old) == _edges(new):
        return True
    keys = [
        {block: [effect.key for row in block.rows for effect in lines[row]] for block in side}
        for side, lines in zip((old, new), effects, strict=True)
    ]
    content = keys[0] | keys[1]
    likenesses = (
        lambda block: tuple(sorted(content[block])),
        lambda block: (bool(block.label), *content[block][-1:]),
        lambda block: bool(block.label),
        lambda block: True,
    )
    for pair, (i, j) in enumerate(
        align(old, new, *((likeness, likeness) for likeness in likenesses))
    ):
        for side, at in ((old, i), (new, j)):
            if at is not None:
                side[at].block_pair = pair
    return False


def _edges(blocks: Sequence[Block]) -> list[tuple[object, ...]]:
    return [
        (block.falls_through, block.runs_on, *(other.block_pair for other in block.successors))
        for block in blocks
    ]
