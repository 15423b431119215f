"""Code that no longer has what its target's memory model requires."""

from collections.abc import Sequence
from typing import NamedTuple

from checkgen.atomics.strength import escapes_the_model, weaker_than_asked
from checkgen.code.shortfall import Shortfall
from checkgen.review.direction import directed, lacks
from checkgen.review.flags import Flag
from checkgen.review.names.statements import Assertion
from checkgen.review.snapshot import Snapshot
from checkgen.testfile.runs import CheckRun


class Version(NamedTuple):
    snapshot: Snapshot
    run: CheckRun


def against_the_ir(flags: Sequence[Flag], name: str, old: Version, new: Version) -> Sequence[Flag]:
    """The flags with their directions, and one for each way in which the code newly falls short."""
    versions = (old, new)
    checks = [snapshot.asserted(run).get(name, ()) for snapshot, run in versions]
    if checks[0] == checks[1] or not all(map(_is_whole_assembly, versions, checks)):
        return flags
    if escapes_the_model(_ir(name, new), new.snapshot.subtarget(new.run)):
        return flags
    was, now = (_shortfalls(name, *side) for side in zip(versions, checks, strict=True))
    fresh = [own for own in now if not lacks(own) <= lacks(*was)]
    if len(now) > len(was):
        fresh = [own for own in now if own not in was]
    return [
        *(directed(flag, was, now) for flag in flags),
        *(Flag("weaker-than-asked", "shortfall", shortfall=own) for own in fresh),
    ]


def _ir(name: str, version: Version) -> str:
    return version.snapshot.annotations.written_into("\n".join(version.snapshot.input_of(name)))


def _is_whole_assembly(version: Version, checks: Sequence[Assertion]) -> bool:
    """Where the checks skip lines, a wait may stand among those."""
    snapshot, run = version
    return (
        snapshot.syntax(run, ())[0] in ("asm", "ptx")
        and len(checks) > 2
        and all(directive in ("NEXT", "EMPTY") for directive, _ in checks[2:])
    )


def _shortfalls(name: str, version: Version, checks: Sequence[Assertion]) -> tuple[Shortfall, ...]:
    code = [text for _, text in checks[1:]]
    return weaker_than_asked(_ir(name, version), code, version.snapshot.subtarget(version.run))
