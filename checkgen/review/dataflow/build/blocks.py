"""A function's blocks, and which block of one version continues which of the other."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from checkgen.align import align
from checkgen.targets.roles.model import Effect

Effects = Sequence[tuple[Effect, ...]]
"""Those of each line."""

_ENDS = ("branch", "jump", "indirect", "tail", "return", "stop")


@dataclass(eq=False)
class Block:
    start: int
    """The row of its label, or of its first line."""
    label: str = ""
    rows: list[int] = field(default_factory=list)
    target: "Block | None" = None
    following: "Block | None" = None
    """The block that it falls into."""
    predecessors: list["Block"] = field(default_factory=list)
    runs_on: bool = False
    """Whether control leaves it past the last checked line."""
    zone: int = 0
    """Equal for two blocks that continue each other."""

    @property
    def successors(self) -> list["Block"]:
        return [each for each in (self.target, self.following) if each]


def find_blocks(effects: Effects) -> tuple[list[Block], bool]:
    """The blocks, and whether the lines show every way into them."""
    blocks = _cut(effects)
    labelled = {block.label: block for block in blocks if block.label}
    is_complete = len(labelled) == sum(bool(block.label) for block in blocks)
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        last = effects[block.rows[-1]][0] if block.rows else Effect("")
        if last.flow in ("branch", "jump"):
            block.target = labelled.get(last.target)
        is_complete &= bool(block.target) or last.flow not in ("branch", "jump", "indirect")
        if last.flow not in _ENDS[1:]:
            block.following, block.runs_on = following, not following
    reached = _reachable(blocks[:1])
    # Landing pads and the cases of a jump table have labels that no line names.
    hidden = [block for block in labelled.values() if block not in reached]
    reached |= _reachable(hidden)
    for block in blocks:
        block.runs_on &= block in reached
        for successor in block.successors if block in reached else ():
            successor.predecessors.append(block)
    return blocks, is_complete and not hidden


def _cut(effects: Effects) -> list[Block]:
    blocks, has_ended = [Block(0)], False
    for row, each in enumerate(effects):
        if not each:
            continue
        flow = each[0].flow
        if has_ended or flow == "label" or (flow == "block" and blocks[-1].rows):
            blocks.append(Block(row, each[0].target if flow == "label" else ""))
        if flow not in ("label", "block"):
            blocks[-1].rows.append(row)
        has_ended = flow in _ENDS
    return blocks


def _reachable(roots: Sequence[Block]) -> set[Block]:
    reached, pending = set(), list(roots)
    while pending:
        if (block := pending.pop()) not in reached:
            reached.add(block)
            pending += block.successors
    return reached


def pair_blocks(
    old: Sequence[Block], new: Sequence[Block], effects: tuple[Effects, Effects]
) -> bool:
    """Set the zones, and say whether control flows alike in both versions."""
    for side in (old, new):
        for index, block in enumerate(side):
            block.zone = index
    if _edges(old) == _edges(new):
        return True
    keys = [
        {block: [each.key for row in block.rows for each in lines[row]] for block in side}
        for side, lines in zip((old, new), effects, strict=True)
    ]
    content = keys[0] | keys[1]
    likenesses = (
        lambda block: tuple(sorted(content[block])),
        lambda block: (bool(block.label), *content[block][-1:]),
        lambda block: bool(block.label),
        lambda block: True,
    )
    for zone, (i, j) in enumerate(align(old, new, *((each, each) for each in likenesses))):
        for side, at in ((old, i), (new, j)):
            if at is not None:
                side[at].zone = zone
    return False


def _edges(blocks: Sequence[Block]) -> list[tuple[object, ...]]:
    return [
        (each.target and each.target.zone, each.following and each.following.zone, each.runs_on)
        for each in blocks
    ]
