"""What an atomic, barrier or wait says, in the words of whichever target has it."""

import re
from collections.abc import Mapping

from checkgen.code import mir
from checkgen.code.atomic import IR_OPCODES, Atomic
from checkgen.code.control import any_of
from checkgen.code.instruction import Instruction
from checkgen.code.ir_types import first_data_type
from checkgen.code.triples import SYNCHRONISATION


def _in_any_target(trait: str, in_ir: str = "") -> str:
    return any_of([in_ir, *(getattr(target, trait) for target in SYNCHRONISATION)])


_IR_ORDERING = r"\b(?:unordered|monotonic|acquire|release|acq_rel|seq_cst)\b"
_ORDERING = re.compile(_in_any_target("ordering", _IR_ORDERING))
_SCOPE = re.compile(_in_any_target("scope", r'syncscope\("[^"]*"\)'))
_DECORATION = re.compile(_in_any_target("decoration", " volatile"))
_IR_PROMISE = r"\bweak\b|\baddrspace\(\d+\)|!(?:amdgpu\.[\w.]+|noalias\.addrspace)"
_PROMISE = re.compile(_in_any_target("address_space", _IR_PROMISE))
_SCOPE_BITS = [target.scope_bits for target in SYNCHRONISATION if target.scope_bits]
_WAIT_LIMITS = [target.wait_limits for target in SYNCHRONISATION if target.wait_limits]
ACQUIRES_NOTHING = re.compile(_in_any_target("acquires_nothing"))
LOOP_OVERHEAD = re.compile(_in_any_target("loop_overhead", "mov|COPY|PHI|phi|fence"))
BARRIER = re.compile(_in_any_target("barrier"))
BARRIER_CALL = re.compile(rf"@(llvm\.(?:{_in_any_target('barrier_intrinsic')})[\w.]*)")


def ordering_of(atomic: Atomic) -> str:
    words = (found[found.lastindex or 0] for found in _ORDERING.finditer(atomic.spelling))
    return " ".join(dict.fromkeys(words)) or "default"


def scope_of(atomic: Atomic) -> str:
    return " ".join(_SCOPE.findall(atomic.spelling)) or "default"


def promises(line: str) -> str:
    """What an atomic takes for granted about its memory, and whether it may fail for no reason."""
    return " ".join(_PROMISE.findall(line))


def essence(atomic: Atomic, line: str) -> str:
    """What an atomic does and to how many bits, whatever its ordering and scope."""
    if accessed := mir.accessed_type(line):
        return f"{atomic.name} {accessed}"
    name = _DECORATION.sub("", atomic.name)
    if name.startswith(IR_OPCODES) and "ptr" in line:
        data = first_data_type(line)
        return f"{name} {data[0]}" if data else name
    own = (target.essence(name, line) for target in SYNCHRONISATION if target.essence)
    return next(filter(None, own), name)


def scope_bits(access: Instruction) -> list[str] | None:
    """Those of a plain load or store, if it is of a target where they make it atomic."""
    return next((bits for read in _SCOPE_BITS if (bits := read(access)) is not None), None)


def wait_limits(line: str) -> Mapping[str, int]:
    """How many operations of each queue a wait lets go on. Empty for any other line."""
    return next((limits for read in _WAIT_LIMITS if (limits := read(line))), {})
