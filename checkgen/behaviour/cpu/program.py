"""One output, assembled and linked with a harness for all its functions that are to be run."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from checkgen.behaviour.cpu import runtime
from checkgen.behaviour.cpu.cpus import Cpu
from checkgen.behaviour.cpu.harness import Routine, caller_of, harness
from checkgen.behaviour.cpu.linking import Fixup, Image, ObjectFile, link
from checkgen.behaviour.cpu.machine import START, Host, Machine, Setting
from checkgen.behaviour.cpu.signature import Signature
from checkgen.behaviour.ir.module import Index, Module
from checkgen.behaviour.ir.syntax import Function
from checkgen.behaviour.limits import Unsupported
from checkgen.behaviour.semantics.world import Addresses

_OPENING = re.compile(r"^\s*\.type\s+([^,\s]+),\s*[@%]function\n", re.M)
_FUNCTION = re.compile(rf"{_OPENING.pattern}(.*?)^\s*\.size\s", re.M | re.S)
_DEFINITION = re.compile(r"^(?:\s*\.comm\s+)?([\w.$]+)[:,]", re.M)
_SYSTEM_CALL = re.compile(r"^\s*(?:syscall|sysenter|int|svc|ecall)\b", re.M)
_SUBTARGET = ("target-cpu", "target-features", "use-soft-float", "min-legal-vector-width")
# With these, llc may compile a stub that saves and restores the register of its own result.
_MAY_RESTORE_THE_RESULT = {"coldcc", "preserve_mostcc", "preserve_allcc"}
_ABI_FLAG = re.compile(
    r'!\{i32 \d, !"(?:target-abi|override-stack-alignment|NumRegisterParameters)", [^}]*\}'
)


class Subject(NamedTuple):
    module: Module
    function: Function
    signature: Signature


class Stub(NamedTuple):
    routine: Routine
    definition: Function | None
    """None for a callee that the test declares."""


class Program:
    def __init__(self, text: str, cpu: Cpu, host: Host) -> None:
        self.cpu, self._text, self._host = cpu, text, host
        self._bodies: dict[str, str] = dict(_FUNCTION.findall(text))
        self._subjects: dict[str, Subject] = {}
        self._obstacles: dict[str, str] = {}
        self._machines: dict[Setting, Machine | Unsupported] = {}
        self.variables: list[str] = []
        """Those that the subjects reach, in the order of their addresses."""
        self.stubs: list[Stub] = []

    def add(self, subject: Subject, variables: list[str]) -> None:
        """Only before the first is run."""
        if subject.function.name not in self._bodies:
            raise Unsupported("a function that has another name in the assembly")
        self._subjects[subject.function.name] = subject
        self.variables += (name for name in variables if name not in self.variables)

    def code_of(self, subject: Subject) -> str:
        return "".join(self._bodies[name] for name in self._reached(subject))

    def entry(self, subject: Subject) -> int:
        """The address of its caller. Raises `Unsupported` if something that it needs is missing."""
        image, name = self._image, subject.function.name
        if isinstance(image, Unsupported):
            raise image
        if name in self._obstacles:
            raise Unsupported(self._obstacles[name])
        needed = [*self._fixups(subject), *self._shared_fixups, *self._harness_fixups(subject)]
        if fixup := next(filter(image.unresolved.__contains__, needed), None):
            raise Unsupported(f"the symbol {fixup.symbol.name or 'of a merged variable'}")
        return image.functions[caller_of(name)]

    def machine(self, setting: Setting) -> Machine:
        if setting not in self._machines:
            self._machines[setting] = self._started(setting)
        if isinstance(machine := self._machines[setting], Unsupported):
            raise machine
        return machine

    def _started(self, setting: Setting) -> Machine | Unsupported:
        if setting.emulator == "qemu" and _SYSTEM_CALL.search(self._text):
            return Unsupported("an output with a system call")
        assert isinstance(self._image, Image)
        try:
            return self._host.start(self._image, self.cpu, setting)
        except Unsupported as obstacle:
            return obstacle

    def _reached(self, subject: Subject) -> list[str]:
        """With those that the back end added, such as outlined ones."""
        reached = (function.name for function in subject.module.reachable(subject.function))
        return [*filter(self._bodies.__contains__, reached), *self._added(subject.module.index)]

    def _added(self, index: Index) -> set[str]:
        return self._bodies.keys() - index.definitions.keys()

    def _fixups(self, subject: Subject) -> Iterator[Fixup]:
        functions = self._object.functions
        for name in filter(functions.__contains__, self._reached(subject)):
            yield from self._object.fixups_in(functions[name])

    def _harness_fixups(self, subject: Subject) -> Iterator[Fixup]:
        functions = self._harness.functions
        called = (fixup.symbol.name for fixup in self._fixups(subject))
        for name in filter(
            functions.__contains__, [START, caller_of(subject.function.name), *called]
        ):
            yield from self._harness.fixups_in(functions[name])

    @cached_property
    def _shared_fixups(self) -> list[Fixup]:
        """Blocks and constants that lie apart from their function may be any function's."""
        return [*self._object.fixups_between_functions(), *self._harness.fixups_between_functions()]

    @cached_property
    def _addresses(self) -> dict[str, int]:
        """A private variable has a prefix, and one that is `dso_local` a second name."""
        addresses = Addresses(self.variables)
        return {
            spelling: addresses.of(f"@{name}")
            for name in self.variables
            for spelling in (name, f".L{name}", f".L{name}$local")
        }

    @cached_property
    def _object(self) -> ObjectFile:
        # The assembler resolves a use of a local symbol by its section, unless it may be replaced.
        defined = self._addresses.keys() & _DEFINITION.findall(self._text)
        replaceable = "".join(f"\n.weak {name}" for name in sorted(defined))
        text = _OPENING.sub(lambda opening: opening[0] + self.cpu.directives, self._text)
        return self._host.assemble(f"{text}{replaceable}\n", self.cpu)

    @cached_property
    def _image(self) -> Image | Unsupported:
        try:
            return link([self._object, self._harness], self.cpu.relocations, self._addresses)
        except Unsupported as obstacle:
            return obstacle

    @cached_property
    def _harness(self) -> ObjectFile:
        stubs: dict[str, Stub] = {}
        callers = []
        for name, subject in self._subjects.items():
            try:
                for stub in self._stubs_for(subject):
                    earlier = stubs.setdefault(stub.routine.symbol, stub)
                    if earlier.routine != stub.routine:
                        raise Unsupported(f"calls of @{stub.routine.symbol} for several subtargets")
                callers.append(Routine(name, subject.signature, _subtarget(subject.function)))
            except Unsupported as obstacle:
                self._obstacles[name] = str(obstacle)
        self.stubs = list(stubs.values())
        ir = harness(self.cpu, callers, [stub.routine for stub in self.stubs])
        [source] = {subject.module.index for subject in self._subjects.values()}
        flags = _ABI_FLAG.findall("\n".join(source.others.values()))
        listed = ", ".join(f"!{number}" for number in range(len(flags)))
        nodes = "".join(f"\n!{number} = {flag}" for number, flag in enumerate(flags))
        return self._host.compile(f"{ir}\n!llvm.module.flags = !{{{listed}}}{nodes}\n", self.cpu)

    def _stubs_for(self, subject: Subject) -> Iterator[Stub]:
        module, subtarget = subject.module, _subtarget(subject.function)
        undefined = {f.symbol.name for f in self._fixups(subject) if f.symbol.section is None}
        for name in sorted(undefined - self._addresses.keys()):
            callee, definition = module.function(name), None
            if not callee and (
                text := runtime.definition(name, f"i{module.layout.pointer(0).bits}")
            ):
                callee = definition = Module(Index(text), module.layout, 1).function("routine")
            if callee:
                _require_plain_call(callee)
                yield Stub(
                    Routine(name, Signature.of(callee, module.layout), subtarget), definition
                )


def _require_plain_call(callee: Function) -> None:
    """A stub would see its own copy of a `byval` argument, and saves no more than it must."""
    attributes = {
        *callee.attributes,
        *(name for own in callee.parameters for name in own.attributes),
    }
    if other := attributes & {"byval", "no_caller_saved_registers"}:
        raise Unsupported(f"a call with `{min(other)}`")
    if callee.type.kind != "void" and (other := _MAY_RESTORE_THE_RESULT & callee.promises.keys()):
        raise Unsupported(f"the result of a call with `{min(other)}`")


def _subtarget(function: Function) -> str:
    """The attributes that decide which registers there are."""
    attributes = function.attributes
    words = [f'"{name}"="{"".join(attributes[name])}"' for name in _SUBTARGET if name in attributes]
    if "vscale_range" in attributes:
        bounds = filter(str.isdecimal, attributes["vscale_range"])
        words.append(f"vscale_range({','.join(bounds)})")
    return " ".join(words)
