"""How every command tells what is known of its functions' behaviour."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from checkgen.words import counted, shown_path, visible
from utc.pipeline.result import FunctionResult


def tally(behaviours: Iterable[str]) -> str:
    counts = Counter(behaviours)
    wrong = f"{counts['wrong']:,} wrong, " if counts["wrong"] else ""
    right = f"{counts['proved']:,} proved, {counts['tested']:,} tested"
    return f"{wrong}{right}, {counts['unknown']:,} not checked"


def changed_functions(by_test: Iterable[Sequence[FunctionResult]]) -> list[str]:
    """A line for a summary, if any function was validated."""
    functions = [function for own in by_test for function in own]
    size = counted(len(functions), "changed function")
    counts = tally(function.behaviour for function in functions)
    return [f"Behaviour of {size}: {counts}."] if functions else []


def listed(path: str, functions: Iterable[FunctionResult]) -> Iterator[str]:
    for name, behaviour, detail in functions:
        yield f"{shown_path(path)}: {visible(name)}: {behaviour}: {detail}"


def functions_as_json(functions: Iterable[FunctionResult]) -> list[dict[str, str]]:
    return [function._asdict() for function in functions]
