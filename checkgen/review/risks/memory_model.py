"""AMDGPU code that no longer has what its memory model requires."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checkgen.review.model import Flag
from checkgen.review.names.statements import Assertion
from checkgen.review.snapshot import Snapshot
from checkgen.targets.atomics.strength.judge import Subtarget, weaker_than_asked
from checkgen.testfile.runs import CheckRun


class Version(NamedTuple):
    snapshot: Snapshot
    run: CheckRun


def newly_weaker(name: str, old: Version, new: Version) -> Iterator[Flag]:
    """What `utc lowering` would call weaker than asked, unless the old checks were as weak."""
    versions = (old, new)
    checks = [snapshot.asserted(run).get(name, ()) for snapshot, run in versions]
    if checks[0] == checks[1] or not all(map(_is_whole_amdgpu, versions, checks)):
        return
    was, now = (_shortfalls(name, *each) for each in zip(versions, checks, strict=True))
    if len(now) > len(was):
        for each in (each for each in now if each not in was):
            yield Flag("weaker-than-asked", each.partition(": ")[2])


def _is_whole_amdgpu(version: Version, checks: Sequence[Assertion]) -> bool:
    """Where the checks skip lines, a wait may stand among those."""
    snapshot, run = version
    return (
        snapshot.chip(run).triple.startswith("amdgcn")
        and snapshot.dialect(run, ())[0] == "asm"
        and len(checks) > 2
        and all(directive in ("NEXT", "EMPTY") for directive, _ in checks[2:])
    )


def _shortfalls(name: str, version: Version, checks: Sequence[Assertion]) -> tuple[str, ...]:
    snapshot, run = version
    chip = snapshot.chip(run)
    subtarget = Subtarget(chip.triple, chip.cpu, tuple(chip.features.split(",")))
    ir = snapshot.annotations.written_into("\n".join(snapshot.input_of(name)))
    return weaker_than_asked(ir, [text for _, text in checks[1:]], subtarget)
