"""Which prefixes say a thing to just the RUN lines that want it."""

from collections.abc import Mapping, Set


def cover(wanting: Set[int], readers: Mapping[str, Set[int]]) -> list[str]:
    """Few prefixes, of which each of these runs reads one and the others none. Empty if none do.

    Of two that are as wide, the earlier one is taken.
    """
    left, chosen = set(wanting), []
    for prefix in sorted(readers, key=lambda prefix: -len(readers[prefix])):
        if readers[prefix] and readers[prefix] <= left:
            left -= readers[prefix]
            chosen.append(prefix)
    return [] if left else chosen
