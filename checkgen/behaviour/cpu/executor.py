"""Calls a function in a machine, and serves its calls of others."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, partial

from checkgen.behaviour import limits
from checkgen.behaviour.cpu import harness, runtime
from checkgen.behaviour.cpu.cpus import Cpu
from checkgen.behaviour.cpu.machine import STACK_SIZE, Host, Machine, Setting, UnknownInstruction
from checkgen.behaviour.cpu.memory import MachineMemory
from checkgen.behaviour.cpu.program import Program, Stub, Subject
from checkgen.behaviour.cpu.signature import Parcel, Signature, extent
from checkgen.behaviour.emitted import Source
from checkgen.behaviour.evaluator.machine import Evaluator
from checkgen.behaviour.evaluator.pointers import address_of
from checkgen.behaviour.evaluator.state import State
from checkgen.behaviour.ir.module import Module
from checkgen.behaviour.ir.syntax import Function
from checkgen.behaviour.ir.values import Value
from checkgen.behaviour.limits import Undecided, UndefinedBehaviour, Unsupported
from checkgen.behaviour.semantics.outcome import Executor

_SYMBOL = re.compile(r"[A-Za-z_.][\w.]*")
_LEAST_VECTOR = re.compile(r"zvl(\d+)b|vector-bits-min=(\d+)")
_EXTENSIONS = re.compile(r"^\s*\.option\s+arch,.*", re.M)
_OTHER_ENVIRONMENT = re.compile(
    r"naked|alignstack|interrupt|shadowcallstack|split-stack|aarch64_\w*(?:pstate|za|zt0)\w*"
)
_STEPS_PER_PAUSE = 40
_STEPS_PER_RESTART = 1000


class Assembly:
    """The functions of one output."""

    def __init__(self, text: str, cpu: Cpu, host: Host, options: Sequence[str]) -> None:
        self._program, self._host = Program(text, cpu, host), host
        self._header = "\n".join([text.partition("@function")[0], *_EXTENSIONS.findall(text), ""])
        self.layout, self.symbols = cpu.layout, self._program.variables
        said = " ".join([*options, self._header])
        least = max((int("".join(bits)) for bits in _LEAST_VECTOR.findall(said)), default=0)
        usual = 128 if "vector-bits-max" in said else 2 * cpu.vscale_bits
        self.vscale = max(least, usual) // cpu.vscale_bits
        self._is_streaming = "force-streaming" in said.replace("force-streaming-compatible", "")

    def executor(self, module: Module, function: Function, source: Source) -> Executor:
        if self._is_streaming:
            raise Unsupported("streaming mode")
        variables = list(dict.fromkeys(_variables(module, function)))
        subject = Subject(module, function, Signature.of(function, module.layout))
        program, cpu = self._program, self._program.cpu
        program.add(subject, variables)
        code = self._header + program.code_of(subject)
        if refused := re.search(cpu.refused, code, re.M):
            raise Unsupported(f"`{refused[0].strip()}`")
        doubts = (doubt for pattern, doubt in cpu.doubts if re.search(pattern, code, re.M))
        source.doubt = source.doubt or next(doubts, "")
        call = _Call(program, subject, variables, source)
        if misread := re.search(rf"(?:{cpu.unicorn.misreads})\w*", code, re.M):
            call.needs_qemu = f"`{misread[0].strip()}`"
        return partial(call.evaluator.outcome_of, call.run)


def _variables(module: Module, function: Function) -> Iterable[str]:
    """Those that it reaches. Raises `Unsupported` for what a machine cannot be given."""
    for reached in module.reachable(function):
        if other := next(filter(_OTHER_ENVIRONMENT.fullmatch, reached.attributes), None):
            raise Unsupported(f"`{other}`")
        for instruction in reached.body.instructions():
            name = instruction.operation
            if any(operand.type.scalar.address_space for operand in instruction.operands):
                raise Unsupported("another address space")
            if instruction.opcode == "global":
                if not (module.variable(name) and _SYMBOL.fullmatch(name)):
                    raise Unsupported(f"the address of @{name}")
                yield name
            elif instruction.opcode == "call" and not name.startswith("llvm."):
                callee = module.function(name)
                if not callee or not _SYMBOL.fullmatch(name):
                    raise Unsupported("an indirect call")
                declared, called = (
                    Signature.of(own, module.layout) for own in (callee, instruction)
                )
                if not declared.takes(called):
                    raise Unsupported("a call that does not match its callee")


class _Call:
    def __init__(
        self, program: Program, subject: Subject, variables: Sequence[str], source: Source
    ) -> None:
        self._program, self._subject, self._variables = program, subject, variables
        self._source, self._layout = source, subject.module.layout
        self.evaluator = Evaluator(subject.module, subject.function, subject.function)
        self._callee = cache(self.evaluator.callee)
        self._canaries = harness.canaries(self._layout)
        self.needs_qemu = ""
        """What Unicorn lacks."""
        self._stacks: dict[Machine, range] = {}

    @cached_property
    def _entry(self) -> int:
        return self._program.entry(self._subject)

    def run(self, state: State) -> Value:
        entry = self._entry
        vector_bits = self._subject.module.vscale * self._program.cpu.vscale_bits
        setting = Setting("unicorn", 0, self._source.has_atomics)
        machine = self._machine(Setting("qemu", vector_bits, False) if self.needs_qemu else setting)
        try:
            return self._run_in(machine, state, entry)
        except UnknownInstruction:
            if self._source.last.ending != "returns":
                raise Undecided("a trap") from None
            if self.needs_qemu:
                raise Unsupported("an instruction that qemu lacks") from None
            self.needs_qemu = "an instruction that Unicorn lacks"
        except limits.LoopsForEver:
            # That took long, so the arguments are not made smaller for long.
            state.meter.steps += limits.STEPS_PER_FUNCTION // 4
            raise
        except BaseException:
            state.meter.steps += _STEPS_PER_RESTART if self.needs_qemu else 0
            machine.restart()
            raise
        state.events.clear()
        state.globals.clear()
        vars(state).pop("other_thread", None)
        return self.run(state)

    def _machine(self, setting: Setting) -> Machine:
        try:
            return self._program.machine(setting)
        except Unsupported as obstacle:
            raise Unsupported(f"{self.needs_qemu}, {obstacle}".lstrip(", ")) from None

    def _stack(self, machine: Machine) -> range:
        if machine not in self._stacks:
            [top] = machine.read([range(harness.FRAME, harness.FRAME + 8)])
            end = int.from_bytes(top, "little")
            self._stacks[machine] = range(end - STACK_SIZE, end)
        return self._stacks[machine]

    def _run_in(self, machine: Machine, state: State, entry: int) -> Value:
        signature, expected = self._subject.signature, self._source.last
        memory = state.memory = MachineMemory(state, machine, self._stack(machine))
        state.uses_memory = True
        for name in self._variables:
            address_of(state, name)
        size = memory.set_up(expected.memory)
        machine.on_read = partial(_before_read, state) if state.world.other_writes else None
        machine.write(harness.CALLER, entry.to_bytes(8, "little"))
        machine.write(harness.CANARIES.start, self._canaries)
        _send(machine, state, signature.parameters, state.world.arguments, harness.ARGUMENTS)
        while True:
            state.spend(_STEPS_PER_PAUSE + size // 8)
            machine.run(limits.INSTRUCTIONS + limits.INSTRUCTIONS_PER_STEP * self._source.steps)
            number, canaries, result = machine.read(self._after_a_pause)
            if not any(number):
                break
            self._serve(machine, state, memory, int.from_bytes(number, "little"))
        if canaries != self._canaries:
            raise UndefinedBehaviour("changes a callee-saved register")
        state.other_thread.finish()
        memory.note_writes()
        return signature.result.unpacked(state, result)

    @cached_property
    def _after_a_pause(self) -> list[range]:
        size = extent([self._subject.signature.result], self._layout)
        places = (
            (harness.STUB, 4),
            (harness.CANARIES_AFTER, len(self._canaries)),
            (harness.RESULT, size),
        )
        return [range(start, start + size) for start, size in places]

    def _serve(self, machine: Machine, state: State, memory: MachineMemory, number: int) -> None:
        stub: Stub = self._program.stubs[number - 1]
        name, signature, _ = stub.routine
        size = extent(signature.parameters, self._layout)
        [data] = machine.read([range(harness.ARGUMENTS, harness.ARGUMENTS + size)])
        arguments = [parameter.unpacked(state, data) for parameter in signature.parameters]
        if stub.definition:
            result = runtime.call(state, name, stub.definition, arguments)
        else:
            memory.note_writes()
            _, step = self._callee(name)
            result = step(state, *self._source.with_stack_bounds(state, name, arguments))
        _send(machine, state, [signature.result], [result], harness.RESULT)


def _send(
    machine: Machine, state: State, parcels: Sequence[Parcel], values: Sequence[Value], base: int
) -> None:
    data = bytearray(extent(parcels, state.module.layout))
    for parcel, value in zip(parcels, values, strict=True):
        for offset, piece in parcel.packed(state, value):
            data[offset : offset + len(piece)] = piece
    state.spend(len(data) // 8)
    machine.write(base, bytes(data))


def _before_read(state: State, address: int, size: int) -> None:
    """An instruction that reads in parts starts with the lowest, so nothing comes between them."""
    if address <= state.world.atomic_address < address + size:
        state.other_thread.interleave()
