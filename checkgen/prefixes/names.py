"""Name a new prefix after what tells its RUN lines from the others."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count

from checkgen.code.triples import CPU_OPTIONS, TRIPLE_OPTIONS
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun

_RESERVED = re.compile(r"RUN|COM|.*-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT(?:-\d+)?)")
_MENTION = re.compile(
    r"(?<![\w-])([\w-]+?)(?:(?:-[A-Z]+)?:|,)|(?<=[=,])([\w-]+)|prefix\S* ([\w-]+)"
)


def mentioned(test: TestFile) -> set[str]:
    """The words that may be prefixes already."""
    return {name for found in _MENTION.findall(test.text) for name in found}


def traits(run: CheckRun) -> list[str]:
    """Words that describe a run, the most telling first."""
    words: list[str] = []
    stages = run.producers
    for value in (each for stage in stages for each in stage.values(*CPU_OPTIONS)):
        words += (re.sub(r"^-", "no-", each.lstrip("+")) for each in value.split(","))
    for value in (each for stage in stages for each in stage.values(*TRIPLE_OPTIONS)):
        words += value.split("-")
    words += (stage.program for stage in stages)
    if (last := run.compiler) and last.is_clang and last.value("x") == "ir":
        words.append("IR" if last.prints_ir else "ASM")
    for word in (each for stage in stages for each in stage.args[1:] if "/utc-" not in each):
        name, _, value = word.lstrip("-").partition("=")
        if name not in (*CPU_OPTIONS, *TRIPLE_OPTIONS, "o", "S", "ir"):
            if value in ("0", "false"):
                words.append(f"no-{name}")
            else:
                words.append(name if value in ("", "1", "true") else name * value.isdigit() + value)
    spelled = (
        re.sub(r"[^A-Z0-9_]+", "-", word.upper().replace("SM_", "SM")).strip("-") for word in words
    )
    return [word[:32].rstrip("-") for word in dict.fromkeys(spelled) if word]


class PrefixNamer:
    """Names sets of the runs that are `described` by their traits, never with a `taken` name."""

    def __init__(self, described: Sequence[list[str]], taken: Iterable[str]) -> None:
        self._described = described
        self._taken = set(taken)
        self._runs = frozenset(range(len(described)))
        self._having: defaultdict[str, set[int]] = defaultdict(set)
        for index, words in enumerate(described):
            for trait in words:
                self._having[trait].add(index)
        self._order = {trait: number for number, trait in enumerate(self._having)}

    def name(self, members: frozenset[int]) -> str:
        everyone = members == self._runs
        name = "CHECK" if everyone else self._description(members)
        if name == "CHECK" and name in self._taken:
            name = "ALL" if everyone else "COMMON"
        name = name if name[0].isalpha() else f"CHECK-{name}"
        candidates = (name if number == 1 else f"{name}_{number}" for number in count(1))
        name = next(e for e in candidates if e not in self._taken and not _RESERVED.fullmatch(e))
        self._taken.add(name)
        return name

    def _description(self, members: frozenset[int]) -> str:
        having, others = self._having, self._runs - members
        own = [self._described[index] for index in sorted(members)]

        def rarest(traits: Iterable[str]) -> str:
            return min(traits, key=lambda trait: len(having[trait] & others), default="")

        shared = [trait for trait in own[0] if members <= having[trait]]
        words = []
        while (best := rarest(shared)) and not others <= having[best]:
            words.append(best)
            others &= having[best]
        if others and 1 < len(members) <= 3:
            # Nothing that they share sets them apart, so each is named by what does.
            return "-".join(dict.fromkeys([*words, *map(rarest, own)]))
        theirs = self._described[min(others)] if others else ()
        lacking = (t for t in theirs if others <= having[t] and members.isdisjoint(having[t]))
        if trait := min(lacking, key=self._order.__getitem__, default=""):
            words.append(trait[3:] if trait.startswith("NO-") else f"NO-{trait}")
        return "-".join(words) or ("DEFAULT" if len(members) == 1 else "COMMON")
