"""The IR that stands around the functions under test.

A caller takes a function's arguments from the mailbox, and leaves its result there. A stub does the
reverse for a callee that the output lacks. So llc alone knows the calling conventions.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checkgen.behaviour.cpu.cpus import Cpu
from checkgen.behaviour.cpu.machine import MAILBOX, PAUSE, RESUME, START
from checkgen.behaviour.cpu.signature import ROOM, Parcel, Signature, spelled
from checkgen.behaviour.ir.layout import Layout

CALLER, STUB, FRAME, REQUEST, _UNREAD = range(MAILBOX.start, MAILBOX.start + 0xA0, 0x20)
"""The caller's address; the number of the stub that paused, from 1; the top of the stack."""
CANARIES = range(MAILBOX.start + 0x100, MAILBOX.start + 0x1C0, 8)
"""Values that are kept across the call, where llc keeps such: in callee-saved registers."""
CANARIES_AFTER = CANARIES.stop
ARGUMENTS, RESULT = MAILBOX.start + 0x400, MAILBOX.start + 0x400 + ROOM
_MOST_REGISTERS = 32


class Routine(NamedTuple):
    symbol: str
    signature: Signature
    attributes: str
    """The subtarget's."""


def canaries(layout: Layout) -> bytes:
    """Integers and doubles by turns, of which no two are alike."""
    sizes = (layout.pointer(0).bits // 8, 8) * (len(CANARIES) // 2)
    return b"".join(bytes([0x21 + n] * size).ljust(8, b"\0") for n, size in enumerate(sizes))


def caller_of(symbol: str) -> str:
    return f"utc.call.{symbol}"


def harness(cpu: Cpu, functions: Sequence[Routine], stubs: Sequence[Routine]) -> str:
    word = f"i{Layout(cpu.layout).pointer(0).bits}"
    parts = [
        _start(word),
        _server(cpu, word),
        _clobberer(word),
        *map(_caller, functions),
        *(_stub(stub, number) for number, stub in enumerate(stubs, 1)),
    ]
    return "\n".join(line for part in parts for line in part)


def _at(address: int) -> str:
    return f"ptr inttoptr (i32 {address} to ptr)"


def _start(word: str) -> Iterator[str]:
    kinds = list(zip(CANARIES, [word, "double"] * (len(CANARIES) // 2), strict=True))
    yield f'define void @{START}() nounwind "stackrealign" {{'
    yield f"%frame = alloca i8, align 64\nstore volatile ptr %frame, {_at(FRAME)}"
    yield f"br label %again\nagain:\ncall void @{PAUSE}()"
    yield from (f"%c{at} = load volatile {type_}, {_at(at)}" for at, type_ in kinds)
    yield f"%caller = load volatile ptr, {_at(CALLER)}\ncall void %caller()"
    for at, type_ in kinds:
        yield f"store volatile {type_} %c{at}, {_at(at - CANARIES.start + CANARIES_AFTER)}"
    yield f"store volatile i32 0, {_at(STUB)}\nbr label %again\n}}"


def _server(cpu: Cpu, word: str) -> Iterator[str]:
    """A request is a system call's number, descriptor, address and size. A size of 0 resumes."""
    qemu = cpu.qemu
    yield f"""
define void @{RESUME}() nounwind {{
  ret void
}}
define void @{PAUSE}() nounwind noinline {{
  call void @utc.move({word} {qemu.write}, {word} 1, {word} {STUB}, {word} 1)
  br label %ask
ask:
  call void @utc.move({word} {qemu.read}, {word} 0, {word} {REQUEST}, {word} 32)
  %number = load volatile {word}, {_at(REQUEST)}
  %pipe = load volatile {word}, {_at(REQUEST + 8)}
  %address = load volatile {word}, {_at(REQUEST + 16)}
  %size = load volatile {word}, {_at(REQUEST + 24)}
  %resumes = icmp eq {word} %size, 0
  br i1 %resumes, label %done, label %serve
serve:
  call void @utc.move({word} %number, {word} %pipe, {word} %address, {word} %size)
  br label %ask
done:
  ret void
}}
define void @utc.move({word} %number, {word} %pipe, {word} %start, {word} %size) nounwind {{
entry:
  br label %more
more:
  %sum = phi {word} [0, %entry], [%next, %moved]
  %address = add {word} %start, %sum
  %left = sub {word} %size, %sum
  %count = call {word} asm sideeffect "{qemu.system_call}", "{qemu.registers},~{{memory}}"
    ({word} %number, {word} %pipe, {word} %address, {word} %left)
  %works = icmp sgt {word} %count, 0
  br i1 %works, label %moved, label %closed
moved:
  %next = add {word} %sum, %count
  %all = icmp eq {word} %next, %size
  br i1 %all, label %done, label %more
closed:
  call void @llvm.trap()
  unreachable
done:
  ret void
}}
declare void @llvm.trap()"""


def _clobberer(word: str) -> Iterator[str]:
    """Keeps so many values at once that it changes every register that a callee may."""
    values = list(enumerate([word, "double"] * _MOST_REGISTERS))
    yield "define void @utc.clobber() nounwind noinline {"
    yield from (f"%v{n} = load volatile {type_}, {_at(CANARIES[-1])}" for n, type_ in values)
    yield from (f"store volatile {type_} %v{n}, {_at(_UNREAD)}" for n, type_ in values)
    yield "ret void\n}"


def _caller(function: Routine) -> Iterator[str]:
    symbol, signature, attributes = function
    names = [f"%a{position}" for position in range(len(signature.parameters))]
    yield f'declare {signature.returns} @"{symbol}"({signature.listed(names)})'
    yield f'define void @"{caller_of(symbol)}"() nounwind {attributes} {{'
    for name, parameter in zip(names, signature.parameters, strict=True):
        yield from _loads(parameter, name, ARGUMENTS)
    result = "" if signature.result.type.kind == "void" else "%result = "
    yield f'{result}call {signature.returns} @"{symbol}"({signature.listed(names)})'
    yield from _stores(signature.result, "%result", RESULT)
    yield "ret void\n}"


def _stub(stub: Routine, number: int) -> Iterator[str]:
    symbol, signature, attributes = stub
    names = [f"%a{position}" for position in range(len(signature.parameters))]
    yield f'define {signature.returns} @"{symbol}"({signature.listed(names)})'
    yield f"nounwind {attributes} {{"
    for name, parameter in zip(names, signature.parameters, strict=True):
        yield from _stores(parameter, name, ARGUMENTS)
    yield f"store volatile i32 {number}, {_at(STUB)}\ncall void @{PAUSE}()"
    yield "call void @utc.clobber()"
    if signature.result.type.kind == "void":
        yield "ret void\n}"
    else:
        yield from _loads(signature.result, "%result", RESULT)
        yield f"ret {spelled(signature.result.type)} %result\n}}"


def _loads(parcel: Parcel, name: str, base: int) -> Iterator[str]:
    whole, so_far = spelled(parcel.type), "zeroinitializer"
    for type_, indices, carrier, offset in parcel.leaves:
        leaf = f"{name}.{offset}"
        # Volatile, so that a narrow integer's register keeps the other bits.
        yield f"{leaf}.wide = load volatile {carrier.name}, {_at(base + offset)}, align 16"
        cast = "bitcast" if carrier == type_ else "trunc"
        yield f"{leaf} = {cast} {carrier.name} {leaf}.wide to {type_.name}"
        if indices:
            path = ", ".join(map(str, indices))
            yield f"{leaf}.in = insertvalue {whole} {so_far}, {type_.name} {leaf}, {path}"
        so_far = f"{leaf}.in" if indices else leaf
    yield f"{name} = select i1 true, {whole} {so_far}, {whole} {so_far}"


def _stores(parcel: Parcel, name: str, base: int) -> Iterator[str]:
    for type_, indices, carrier, offset in parcel.leaves:
        leaf = f"{name}.{offset}" if indices else name
        if indices:
            path = ", ".join(map(str, indices))
            yield f"{leaf} = extractvalue {spelled(parcel.type)} {name}, {path}"
        cast = "bitcast" if carrier == type_ else "sext" if parcel.is_signed else "zext"
        yield f"{name}.{offset}.wide = {cast} {type_.name} {leaf} to {carrier.name}"
        yield f"store {carrier.name} {name}.{offset}.wide, {_at(base + offset)}, align 16"
