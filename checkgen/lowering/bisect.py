"""Find the functions behind a failure that names none."""

from collections.abc import Callable, Iterator, Sequence


def bisect(
    suspects: Sequence[str], attempt: Callable[[Sequence[str]], Sequence[str]]
) -> Iterator[str]:
    """The functions that fail alone, each straight after the attempt that shows it.

    The `suspects` fail together. `attempt` tries some of them, and returns those that it leaves
    under suspicion: none if they pass.
    """
    if len(suspects) < 2:
        yield from suspects
        return
    middle = len(suspects) // 2
    for half in (suspects[:middle], suspects[middle:]):
        yield from bisect(attempt(half), attempt)
