"""Reads a function or a global."""

from checkgen.behaviour import limits
from checkgen.behaviour.ir import types
from checkgen.behaviour.ir.operands import BINARY, CASTS, FLAGS, OperandReader
from checkgen.behaviour.ir.syntax import Function, Global, Instruction, Operand
from checkgen.behaviour.ir.tokens import names, unquoted
from checkgen.behaviour.ir.verifier import verify
from checkgen.behaviour.limits import Unsupported

TERMINATORS = frozenset({"ret", "br", "switch", "unreachable", "resume"})
_ORDERINGS = frozenset({"unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"})
_TAIL = frozenset({"tail", "musttail", "notail"})
_PROMISES = frozenset({"range", "align", "dereferenceable", "dereferenceable_or_null"})
_OTHER_OPCODES = names(
    """
    call invoke store fence load alloca atomicrmw cmpxchg icmp fcmp select phi freeze fneg
    extractvalue insertvalue extractelement insertelement shufflevector landingpad callbr
    indirectbr va_arg catchret cleanupret
    """
)
_OPCODES = TERMINATORS | _TAIL | _OTHER_OPCODES


class FunctionReader(OperandReader):
    _next_number = 0

    def variable(self) -> Global:
        """What follows `@name =`."""
        attributes = self.attributes()
        keyword = self.tokens.take()
        if keyword not in ("global", "constant"):
            raise Unsupported(f"an {keyword}")
        type_ = self.type()
        attributes = {**attributes, keyword: ()}
        if keyword == "global" or {"external", "extern_weak"} & attributes.keys():
            return Global(type_, attributes, None)
        if type_.lanes > limits.LANES:
            raise Unsupported(f"a constant of {type_.lanes} elements")
        self.body.blocks[""] = [Instruction("ret", operands=(self.operand(type_),))]
        initializer = Function("", type_, (), {}, {}, self.body)
        verify(initializer)
        return Global(type_, attributes, initializer)

    def function(self, *, with_body: bool) -> Function:
        """What follows `define` or `declare`."""
        tokens = self.tokens
        while tokens.peek().startswith("!"):
            tokens.take()
        promises = self.attributes()
        type_ = self.value_type()
        name = unquoted(tokens.take()[1:])
        tokens.expect("(")
        parameters = tuple(filter(None, tokens.listed(self._parameter, ")")))
        attributes = self.attributes()
        if with_body:
            while tokens.take() != "{":
                pass
            while not tokens.accept("}"):
                self._block()
        function = Function(name, type_, parameters, promises, attributes, self.body)
        verify(function)
        return function

    def _register(self, written: str) -> str:
        """What has no name gets the next number."""
        name = unquoted(written) or f"%{self._next_number}"
        if name[1:].isdecimal():
            self._next_number = int(name[1:]) + 1
        return name

    def _parameter(self) -> Operand | None:
        if self.tokens.accept("..."):
            return None
        type_, attributes = self.value_type(), self.attributes()
        written = self.tokens.take() if self.tokens.peek().startswith("%") else ""
        return Operand(type_, self._register(written), attributes)

    def _block(self) -> None:
        tokens = self.tokens
        written = f"%{tokens.take()[:-1]}" if tokens.peek().endswith(":") else ""
        block = self.body.blocks[self._register(written)] = []
        while not block or block[-1].opcode not in TERMINATORS:
            if tokens.peek().startswith("#dbg_"):
                tokens.take()
                tokens.bracketed()
                continue
            written = ""
            if tokens.peek(1) == "=":
                written = tokens.take()
                tokens.take()
            tokens.keywords(_TAIL)
            opcode = tokens.take()
            instruction = Instruction(opcode, flags=tokens.keywords(FLAGS))
            self._operands(instruction)
            self._trailers(instruction)
            if instruction.type.kind != "void":
                instruction.name = self._register(written)
            block.append(instruction)
            if opcode == "invoke":
                # No callee unwinds here.
                instruction.opcode = "call"
                block.append(Instruction("br", labels=instruction.labels[:1]))

    def _more(self) -> bool:
        """Takes a comma that another operand follows."""
        following = self.tokens.peek(1)
        is_trailer = following in ("align", "addrspace") or following.startswith("!")
        return not is_trailer and self.tokens.accept(",")

    def _typed_list(self) -> tuple[Operand, ...]:
        operands = [self.typed()]
        while not self.tokens.peek(1).isdecimal() and self._more():
            operands.append(self.typed())
        return tuple(operands)

    def _pair(self) -> tuple[Operand, Operand]:
        left = self.typed()
        self.tokens.expect(",")
        return left, self.operand(left.type)

    def _label(self) -> str:
        self.tokens.accept(",")
        self.tokens.expect("label")
        return unquoted(self.tokens.take())

    def _operands(self, new: Instruction) -> None:
        tokens = self.tokens
        match new.opcode:
            case opcode if opcode in BINARY:
                new.operands = self._pair()
                new.type = new.operands[0].type
            case opcode if opcode in CASTS:
                new.operands = (self.typed(),)
                tokens.expect("to")
                new.type = self.value_type()
            case "icmp" | "fcmp":
                new.operation = tokens.take()
                new.operands = self._pair()
                new.type = new.operands[0].type.with_lanes(types.I1)
            case "fneg" | "freeze" | "insertelement":
                new.operands = self._typed_list()
                new.type = new.operands[0].type
            case "select":
                new.operands = self._typed_list()
                new.type = new.operands[-1].type
            case "extractelement":
                new.operands = self._typed_list()
                new.type = new.operands[0].type.scalar
            case "shufflevector":
                new.operands = first, _, mask = self._typed_list()
                new.type = mask.type.with_lanes(first.type.scalar)
            case "extractvalue" | "insertvalue":
                self._aggregate_access(new)
            case "getelementptr":
                new.element = self.type()
                tokens.expect(",")
                new.operands = self._typed_list()
                widest = max((operand.type for operand in new.operands), key=lambda t: t.count)
                new.type = widest.with_lanes(new.operands[0].type.scalar)
            case "alloca":
                new.element, new.type = self.type(), self.layout.pointer(0)
                new.operands = (self.typed() if self._more() else self.literal(types.I8, 1),)
            case "load" | "store" | "atomicrmw" | "cmpxchg" | "fence":
                self._memory_access(new)
            case "phi":
                self._phi(new)
            case "call" | "invoke":
                self._call(new)
            case "landingpad":
                new.type = self.value_type()
                tokens.accept("cleanup")
                while tokens.keywords(("catch", "filter")):
                    self.typed()
            case "ret" | "resume":
                new.operands = () if tokens.accept("void") else (self.typed(),)
            case "br" if tokens.peek() == "label":
                new.labels = (self._label(),)
            case "br":
                new.operands = (self.typed(),)
                new.labels = (self._label(), self._label())
            case "switch":
                self._switch(new)
            case "unreachable":
                pass
            case opcode:
                raise Unsupported(opcode)

    def _aggregate_access(self, new: Instruction) -> None:
        new.operands = self._typed_list()
        new.type = new.operands[0].type
        while len(new.indices) < limits.NESTING and self._more():
            new.indices += (self.tokens.number(),)
            if new.opcode == "extractvalue":
                new.type = new.type.member(new.indices[-1])

    def _memory_access(self, new: Instruction) -> None:
        tokens = self.tokens
        if new.opcode == "load":
            new.type = self.value_type()
            tokens.expect(",")
        elif new.opcode == "atomicrmw":
            new.operation = tokens.take()
        if new.opcode != "fence":
            new.operands = self._typed_list()
        if tokens.accept("syncscope"):
            tokens.bracketed()
        new.flags |= tokens.keywords(_ORDERINGS)
        if new.opcode == "atomicrmw":
            new.type = new.operands[-1].type
        elif new.opcode == "cmpxchg":
            new.type = types.struct((new.operands[-1].type, types.I1))

    def _phi(self, new: Instruction) -> None:
        new.type = self.value_type()
        operands, labels = [], []
        while self.tokens.accept("["):
            operands.append(self.operand(new.type))
            self.tokens.expect(",")
            labels.append(unquoted(self.tokens.take()))
            self.tokens.expect("]")
            self._more()
        new.operands, new.labels = tuple(operands), tuple(labels)

    def _switch(self, new: Instruction) -> None:
        operands, labels = [self.typed()], [self._label()]
        self.tokens.expect("[")
        while not self.tokens.accept("]"):
            operands.append(self.typed())
            labels.append(self._label())
        new.operands, new.labels = tuple(operands), tuple(labels)

    def _call(self, new: Instruction) -> None:
        """The callee of an indirect call is its last operand."""
        tokens = self.tokens
        new.promises = self.attributes()
        new.type = self.value_type()
        if tokens.peek() == "(":
            tokens.bracketed()
        indirect = []
        if tokens.peek().startswith("@"):
            new.operation = unquoted(tokens.take()[1:])
        elif tokens.peek() == "asm":
            raise Unsupported("inline assembly")
        else:
            indirect.append(self.operand(self.layout.pointer(0)))
        tokens.expect("(")
        new.operands = (*tokens.listed(self._argument, ")"), *indirect)
        new.attributes = self.attributes(until=_OPCODES)
        if tokens.bracketed():
            new.flags |= {"operand bundle"}
        if new.opcode == "invoke":
            tokens.expect("to")
            new.labels = (self._label(),)
            tokens.expect("unwind")
            self._label()

    def _argument(self) -> Operand:
        type_ = self.value_type()
        if type_.name == "metadata":
            word = self.tokens.peek()
            while self.tokens.peek() not in (",", ")"):
                self.tokens.take()
                self.tokens.bracketed()
            return Operand(type_, self.literal(type_, 0).name, {unquoted(word[1:]): ()})
        attributes = self.attributes()
        return Operand(type_, self.operand(type_).name, attributes)

    def _trailers(self, new: Instruction) -> None:
        tokens = self.tokens
        while tokens.accept(","):
            if tokens.accept("align"):
                new.alignment = tokens.number()
            elif tokens.peek() == "addrspace":
                new.type = self.layout.pointer(self.address_space())
            else:
                kind = tokens.take().removeprefix("!")
                node = tokens.take()
                words = tokens.bracketed()
                if kind in _PROMISES and node[1:].isdecimal():
                    definition = self.definition(node)
                    definition.accept("!")
                    words = definition.bracketed()
                if words or kind not in _PROMISES:
                    new.promises = {**new.promises, kind: words or (node,)}
