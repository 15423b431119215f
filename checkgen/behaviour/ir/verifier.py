"""Checks the types in a function, so that no value can outgrow the type that bounds its cost."""

from functools import reduce

from checkgen.behaviour.ir.operands import BINARY, CASTS
from checkgen.behaviour.ir.syntax import Function, Instruction
from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.limits import Unsupported


def verify(function: Function) -> None:
    defined = {parameter.name: parameter.type for parameter in function.parameters}
    for instruction in function.body.instructions():
        if instruction.name in defined:
            raise Unsupported(f"a second definition of {instruction.name}")
        if instruction.name:
            defined[instruction.name] = instruction.type
    for instruction in function.body.instructions():
        for operand in instruction.operands:
            if operand.name.startswith("%") and defined.get(operand.name) != operand.type:
                raise Unsupported(f"{operand.name}, which is no {operand.type.name}")
        if not _is_well_typed(instruction, function.type):
            raise Unsupported(f"a `{instruction.opcode}` that is not valid")


def _is_well_typed(new: Instruction, result: Type) -> bool:
    types = [operand.type for operand in new.operands]
    match new.opcode:
        case "ret":
            return types == ([] if result.kind == "void" else [result])
        case "select":
            return types[1:] == [new.type] * 2 and types[0].count in (0, new.type.count)
        case "global":
            return new.type.kind == "ptr"
        case "insertvalue":
            return types[1:] == [reduce(Type.member, new.indices, new.type)]
        case "insertelement":
            return new.type.kind == "vector" and types[1] == new.type.scalar
        case "extractelement":
            return types[0].kind == "vector"
        case "shufflevector":
            return types[0] == types[1] and types[0].kind == "vector"
        case "bitcast":
            return types[0].lanes * types[0].scalar.bits == new.type.lanes * new.type.scalar.bits
        case "cmpxchg":
            return types[1] == types[2]
        case opcode if opcode in BINARY or opcode in CASTS:
            return all(type_.scalar.bits and type_.count == new.type.count for type_ in types)
    return True
