"""Name a new prefix after what tells its RUN lines from the others."""

import re
from collections.abc import Callable, Collection, Sequence
from itertools import count

from checkgen.targets.triples import CHIP_OPTIONS, TRIPLE_OPTIONS
from checkgen.testfile.runs import CheckRun

_RESERVED = re.compile(r"RUN|COM|.*-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT(?:-\d+)?)")


def traits(run: CheckRun) -> list[str]:
    """Words that describe a run, the most telling first."""
    words: list[str] = []
    stages = run.producers
    for value in (each for stage in stages for each in stage.values(*CHIP_OPTIONS)):
        words += (re.sub(r"^-", "no-", each.lstrip("+")) for each in value.split(","))
    for value in (each for stage in stages for each in stage.values(*TRIPLE_OPTIONS)):
        words += value.split("-")
    words += (stage.program for stage in stages)
    for word in (each for stage in stages for each in stage.args[1:] if "/utc-" not in each):
        name, _, value = word.lstrip("-").partition("=")
        if name not in (*CHIP_OPTIONS, *TRIPLE_OPTIONS, "o", "S"):
            if value in ("0", "false"):
                words.append(f"no-{name}")
            else:
                words.append(name if value in ("", "1", "true") else name * value.isdigit() + value)
    spelled = (
        re.sub(r"[^A-Z0-9_]+", "-", word.upper().replace("SM_", "SM")).strip("-") for word in words
    )
    return [word[:32].rstrip("-") for word in dict.fromkeys(spelled) if word]


def name_prefix(
    members: Collection[int], described: Sequence[list[str]], is_free: Callable[[str], bool]
) -> str:
    """A free name for the runs `members`, out of all those `described` by their traits."""
    name = _description(members, described) if len(members) < len(described) else "CHECK"
    if name == "CHECK" and not is_free(name):
        name = "ALL" if len(members) == len(described) else "COMMON"
    name = name if name[0].isalpha() else f"CHECK-{name}"
    candidates = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(each for each in candidates if is_free(each) and not _RESERVED.fullmatch(each))


def _description(members: Collection[int], described: Sequence[list[str]]) -> str:
    own = [described[index] for index in sorted(members)]
    others = [each for index, each in enumerate(described) if index not in members]
    shared = [trait for trait in own[0] if all(trait in each for each in own)]
    absent = [t for each in others for t in each if not any(t in mine for mine in own)]
    words = []
    while others:
        # Take the trait that rules out most of the remaining runs.
        best = min(shared, key=lambda trait: sum(trait in each for each in others), default="")
        if not best or all(best in each for each in others):
            break
        words.append(best)
        others = [each for each in others if best in each]
    if others and 1 < len(members) <= 3:
        # Nothing that they share sets them apart, so each is named by what does.
        words += (min(each, key=lambda t: sum(t in other for other in others)) for each in own)
        return "-".join(dict.fromkeys(words))
    lacking = [trait for trait in absent if all(trait in each for each in others)]
    if others and lacking:
        words.append(lacking[0][3:] if lacking[0].startswith("NO-") else f"NO-{lacking[0]}")
    return "-".join(words) or ("DEFAULT" if len(members) == 1 else "COMMON")
