"""Which instructions are atomics and fences."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple, cast

from checkgen.code.control import any_of
from checkgen.code.instruction import REMEMBERED_LINES, Instruction, read_listing

INTRINSIC = r"(?:tail )?call [^@]*@llvm\."
IR_OPCODES = ("atomicrmw", "cmpxchg", "load atomic", "store atomic")
Role = Literal["cas", "rmw", "access", "fence", "libcall"]
"""`cas` includes a store-conditional; `access` is an atomic load or store, or a load-linked."""

# The first role that matches wins.
_IN_IR: dict[Role, str] = {
    "fence": "fence",
    "cas": rf"cmpxchg|{INTRINSIC}[\w.]*(?:cmpxchg|atomic\.(?:cmpswap|cas))[\w.]*",
    "rmw": rf"atomicrmw(?: volatile)?(?: elementwise)? \w+|{INTRINSIC}(?!mem)[\w.]*\.atomic[\w.]*",
    "access": "(?:load|store) atomic",
}
_LIBCALL = re.compile(
    r"(?<![\w$])_?(__(?:atomic_(?:load|store|(?:compare_)?exchange|fetch_[a-z]+|[a-z]+_fetch)"
    r"(?:_\d+)?|sync_[a-z_]+?(?:_\d+)?(?<!_param_\d)|aarch64_(?:cas|swp|ld[a-z]+)\d+_[a-z_]+)"
    # OpenCL's, which take a pointer to volatile.
    r"|_Z\d+atom(?:ic)?_[a-z_]+P(?:U\d+(?:AS\d|CL[a-z]+))?V\w+(?<!_param_\d))\b"
)
_QUALIFIER = re.compile(
    r'syncscope\("[^"]*"\)|\b(?:unordered|monotonic|acquire|release|acq_rel|seq_cst)\b(?![.\w])'
    r"|(?<= )(?:scope:\w+|sc[01]|glc|gds)(?!\S)"
)


class Atomic(NamedTuple):
    """An atomic instruction, a call to an atomic library function, or a fence."""

    role: Role
    name: str
    """The opcode, or the function that is called."""
    qualifiers: str = ""
    """Operands that set an ordering or a scope, such as `ish` or `scope:SCOPE_SYS`."""

    @property
    def spelling(self) -> str:
        return f"{self.name} {self.qualifiers}".rstrip()


class Queue(NamedTuple):
    """Memory operations that one counter counts."""

    name: str
    is_in_order: bool = True
    """Whether they end in the order of their start, so that a count above 0 says something."""
    holds_sources: bool = False
    """Whether it is their inputs that must be left alone, not their results."""


class Synchronisation(NamedTuple):
    """What a target's atomics, barriers and waits say beyond their role. Strings are patterns."""

    widths: Sequence[tuple[str, int]] = ()
    """The first that matches gives an atomic's bits: its number times those in its groups."""
    ordering: str = ""
    """Finds the ordering in an atomic's spelling; in its group, if it has one."""
    scope: str = ""
    address_space: str = ""
    decoration: str = ""
    """The parts of a name that say neither what an atomic does nor to how many bits."""
    essence: Callable[[str, str], str] | None = None
    """From a name without those parts, and its line: the two things, or "" for another's name."""
    acquires_nothing: str = ""
    """An atomic that acquires in name only."""
    only_reads: Callable[[Sequence[Instruction], int], bool] | None = None
    """Whether the CAS at this node stands for a load."""
    loop_overhead: str = ""
    """How the opcodes start that compute nothing in a CAS loop."""
    barrier: str = ""
    """An opcode at which threads wait for each other."""
    barrier_intrinsic: str = ""
    scope_bits: Callable[[Instruction], list[str] | None] | None = None
    """Those of a plain load or store, where they are what makes it atomic; None for any other."""
    wait_limits: Callable[[str], Mapping[str, int]] | None = None
    """How many operations of each queue a line lets go on."""


class AtomicReader:
    """Knows IR's atomics, the library's, and those of some targets."""

    def __init__(self, targets: Iterable[Mapping[Role, str]] = ()) -> None:
        self._targets = (_IN_IR, *targets)
        self.in_code = lru_cache(REMEMBERED_LINES)(self._in_code)
        self.on_line = lru_cache(REMEMBERED_LINES)(self._on_line)

    def _in_code(self, code: str) -> Atomic | None:
        """For the `code` of one instruction."""
        if library_call := libcall_in(code):
            return None if code.startswith(("define ", "declare ")) else library_call
        if not (found := self._pattern.match(code)):
            return None
        role = cast(Role, found.lastgroup)
        name, operands = found[role].rpartition("@")[2], code[found.end() :]
        if role == "fence" and not name.startswith(("lock", "llvm.")):
            return Atomic(role, name, operands.partition(", !")[0].strip())
        return Atomic(role, name, " ".join(_QUALIFIER.findall(operands)))

    def _on_line(self, line: str) -> Atomic | None:
        """For a line of assembly, IR or FileCheck pattern."""
        found = (self.in_code(part.code) for part in read_listing([line]).instructions)
        return next(filter(None, found), None)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        roles = (
            f"(?P<{role}>{any_of(target.get(role, '') for target in self._targets)})"
            for role in _IN_IR
        )
        return re.compile(rf"(?:\S+ = |@\S+ )?(?:{'|'.join(roles)})(?=[ (]|$)")


def libcall_in(code: str) -> Atomic | None:
    if ("__" in code or "_Z" in code) and (call := _LIBCALL.search(code)):
        return Atomic("fence" if call[1] == "__sync_synchronize" else "libcall", call[1])
    return None
