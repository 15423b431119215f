"""Gives each instruction that is not a terminator or `phi` its step."""

from checkgen.behaviour.evaluator import (
    accesses,
    arithmetic,
    atomics,
    calls,
    floating,
    pointers,
    vectors,
)
from checkgen.behaviour.evaluator.predicated import predicated
from checkgen.behaviour.evaluator.promises import enforcer
from checkgen.behaviour.evaluator.state import Context, Step
from checkgen.behaviour.ir.syntax import Instruction


def step_of(new: Instruction, context: Context) -> Step:
    step = _bare_step(new, context)
    if new.opcode in ("select", "phi") and new.flags and new.type.scalar.kind == "float":
        step = calls.with_result_flags(step, new)
    if check := enforcer(new.promises, new.type):
        return lambda state, *operands: check(state, step(state, *operands))
    return step


def _bare_step(new: Instruction, context: Context) -> Step:
    types = [operand.type for operand in new.operands]
    match new.opcode:
        case "global":
            return lambda state: pointers.address_of(state, new.operation)
        case "compound":
            return lambda state, *parts: parts
        case "phi":
            return lambda state, value: value
        case "select":
            return arithmetic.select(types[0], new.type, context)
        case "freeze":
            return lambda state, value: arithmetic.freeze(state, value, new.type)
        case "bitcast":
            return vectors.bitcast(types[0], new.type)
        case "extractelement":
            return vectors.extract_element
        case "insertelement":
            return vectors.insert_element
        case "shufflevector":
            return vectors.shuffle
        case "extractvalue":
            return lambda state, whole: vectors.extract_value(whole, new.indices)
        case "insertvalue":
            return lambda state, whole, part: vectors.insert_value(whole, part, new.indices)
        case "getelementptr":
            return pointers.element_pointer(new, types, context)
        case "ptrtoint" | "ptrtoaddr" | "inttoptr" | "addrspacecast":
            return pointers.cast(new, types, context)
        case "icmp" if types[0].scalar.kind == "ptr":
            return pointers.comparison(new, types, context)
        case "alloca":
            return accesses.alloca(new, context)
        case "load" | "store":
            return accesses.load_or_store(new, types, context)
        case "atomicrmw":
            return atomics.read_modify_write(new, types, context)
        case "cmpxchg":
            return atomics.compare_exchange(new, types, context)
        case "fence":
            return lambda state: None
        case "call" if new.operation.startswith("llvm.vp."):
            return predicated(new, context, step_of) or calls.call(new, types, context)
        case "call":
            return calls.call(new, types, context)
        case "fcmp":
            return floating.operation(new.operation, types, new.type, new.flags, context)
        case opcode if opcode in floating.NAMES and opcode != "trunc":
            return floating.operation(opcode, types, new.type, new.flags, context)
    return arithmetic.integer(new, types, context)
