"""The phrases for a function's atomics, and for how they fall short of its IR."""

from collections.abc import Sequence
from typing import get_args

from checkgen.atomics.tally import Tally
from checkgen.code.shortfall import ScopeSort, Shortfall

_NOUNS = {"native": "atomic", "cas-loop": "loop", "libcall": "library call"}
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight")


def tally_text(tallies: Sequence[Tally]) -> str:
    """Such as `one 128-bit loop` or `four native 32-bit atomics`."""
    phrases = []
    for form, bits, number in tallies:
        count = _NUMBERS[number] if number < len(_NUMBERS) else str(number)
        words = [count, "native" if form == "native" else "", f"{bits}-bit" if bits else ""]
        noun = f"{_NOUNS[form]}s" if number > 1 else _NOUNS[form]
        phrases.append(" ".join([*filter(None, words), noun]))
    return " and ".join(phrases) or "no atomic"


def shortfall_text(shortfall: Shortfall) -> str:
    aspect = "scope" if shortfall.sort in get_args(ScopeSort) else "ordering"
    return f"{aspect}: {shortfall_detail(shortfall)}"


def shortfall_detail(shortfall: Shortfall) -> str:
    name, ordering, scope = shortfall.instruction, shortfall.ordering, shortfall.scope
    missing = _missing(shortfall)
    match shortfall.sort:
        case "narrow-scope":
            return f".{scope} was asked for, but {name} has .{shortfall.actual_scope}"
        case "unknown-scope":
            needed = f"NVPTX knows no scope {scope}, so only .sys is safe"
            return f"{needed}, but {name} has .{shortfall.actual_scope}"
        case "scope-bits":
            return f"{scope} was asked for, but {name} lacks {missing}"
        case "semantics":
            return f"{ordering} was asked for, but {name} has no {missing}"
        case "no-fence":
            return f"a {ordering} fence was asked for, but there is none"
        case "at-fence":
            fence = f"{'an' if ordering.startswith('a') else 'a'} {ordering} fence"
            return f"{fence} at {scope} scope was asked for, but it has no {missing}"
        case "before" | "after":
            verb = "follows" if shortfall.sort == "before" else "is followed by"
            return f"{ordering} at {scope} scope was asked for, but {name} {verb} no {missing}"


def _missing(shortfall: Shortfall) -> str:
    if shortfall.counter:
        return " after ".join([f"wait for {shortfall.counter}", *shortfall.missing])
    return " or ".join(shortfall.missing)
