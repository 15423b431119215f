"""One way in which a function's assembly is weaker than its IR asked, as a value."""

from typing import Literal, NamedTuple

ScopeSort = Literal["narrow-scope", "unknown-scope", "scope-bits"]
OrderingSort = Literal["semantics", "no-fence", "at-fence", "before", "after"]


class Shortfall(NamedTuple):
    """Each sort fills in the fields that it needs, in the target's own spelling."""

    sort: ScopeSort | OrderingSort
    instruction: str = ""
    ordering: str = ""
    """The one that was asked for."""
    scope: str = ""
    """Likewise."""
    actual_scope: str = ""
    missing: tuple[str, ...] = ()
    """Instructions, bits or semantics. With a `counter`, what the wait has to follow."""
    counter: str = ""
    """The one whose wait is missing."""
