"""The bounds on the work for one function, and the ways in which a run ends early."""

NESTING = 32
"""Of types and constants."""
INTEGER_BITS = 1024
LANES = 4096
"""Scalars in one value."""
ENTITY_CHARACTERS = 400_000
"""The text of one function or global."""
CALL_DEPTH = 12
EVENTS = 130
"""The callee of any later call does not return, which lets endless loops be compared."""
BYTES_AT_ONCE = 4096
"""The longest `memcpy` or `memset`."""

# A step is an instruction, a lane of a vector, or a few bytes of memory.
STEPS_PER_RUN = 25_000
STEPS_PER_SHORT_RUN = 1500
"""The source gets more only where too few of its runs are this short."""
STEPS_WHILE_SAMPLING = 14_000
STEPS_PER_FUNCTION = 150_000

# Machine code that takes more instructions than this is taken to loop for ever.
INSTRUCTIONS, INSTRUCTIONS_PER_STEP = 2_000_000, 4000

EXHAUSTIVE_INPUTS = 1200
SAMPLED_INPUTS = 400
SAMPLED_INPUTS_IF_ATOMIC = 100
SAMPLED_INPUTS_IF_UNCHANGED = 30
ENOUGH_INPUTS = 8
"""Fewer that are defined and agree do not make a test."""
SOURCE_RUNS = 300
"""The ways through the source's choices that are tried for one input."""


class Unsupported(Exception):
    """The function holds something that is not modelled. The argument names it."""


class Undecided(Exception):
    """This run tells nothing, though another may. The argument names the cause."""


class OutOfSteps(Undecided):
    def __init__(self) -> None:
        super().__init__("runs that take too many steps")


class UndefinedBehaviour(Exception):
    """The argument says what the code did."""


class Exits(Exception):
    """A callee does not return."""


class LoopsForEver(Exception):
    """The run came back to a state that it had been in."""
