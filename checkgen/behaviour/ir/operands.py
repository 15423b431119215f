"""Reads types, attributes and operands."""

import re
from collections.abc import Callable

from checkgen.behaviour import limits
from checkgen.behaviour.ir import types
from checkgen.behaviour.ir.formats import format_of
from checkgen.behaviour.ir.layout import Layout
from checkgen.behaviour.ir.syntax import Attributes, Body, Instruction, Operand
from checkgen.behaviour.ir.tokens import Tokens, names, unescaped, unquoted
from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import POISON, UNDEF, Value, filled, zero
from checkgen.behaviour.limits import Unsupported

CASTS = names(
    """
    trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr inttoptr bitcast
    addrspacecast
    """
)
BINARY = names(
    """
    add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv frem
    """
)
FLAGS = names(
    """
    nuw nsw nusw exact disjoint nneg samesign inbounds volatile atomic weak elementwise fast nnan
    ninf nsz arcp contract afn reassoc
    """
)
_SIMPLE_TYPES = {
    "void": types.VOID,
    **types.FLOATS,
    **{name: Type("other", name) for name in ("label", "metadata", "token")},
}
_INTEGER_TYPE = re.compile(r"i\d{1,8}")
_INTEGER = re.compile(r"-?\d{1,400}")
_KEYWORDS = names(
    """
    ptr target true false null undef poison zeroinitializer splat getelementptr none asm to global
    constant alias ifunc personality prefix prologue blockaddress dso_local_equivalent no_cfi
    ptrauth
    """
)
_NO_ATTRIBUTE = _KEYWORDS | CASTS | BINARY | _SIMPLE_TYPES.keys()


class OperandReader:
    def __init__(
        self, text: str, layout: Layout, lookup: Callable[[str], str | None], vscale: int
    ) -> None:
        """`lookup` gives the text that defines a named type, attribute group or metadata node."""
        self.tokens = Tokens(text)
        self.layout = layout
        self.lookup = lookup
        self.vscale = vscale
        self.body = Body()
        self._named_types: dict[str, Type] = {}
        self._depth = 0
        self._lanes = 0

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > limits.NESTING:
            raise Unsupported("nesting this deep")

    def at_type(self) -> bool:
        token = self.tokens.peek()
        return (
            token in _SIMPLE_TYPES
            or token in ("ptr", "<", "[", "{")
            or token.startswith("%")
            or bool(_INTEGER_TYPE.fullmatch(token))
        )

    def type(self) -> Type:
        self._descend()
        type_ = self._unstarred_type()
        while self._at_star():
            type_ = self.layout.pointer(self.address_space())
            self.tokens.bracketed()
            self.tokens.expect("*")
        self._depth -= 1
        if len(type_.name) > limits.LANES:
            raise Unsupported("a type this long")
        return type_

    def _at_star(self) -> bool:
        """Whether the rest of a typed pointer follows: `*`, `addrspace(1)*` or `(i8)*`."""
        peek = self.tokens.peek
        if peek() == "(":
            closing = next((at for at in range(limits.NESTING) if peek(at) == ")"), 0)
            return peek(closing + 1) == "*"
        return peek(4 if peek() == "addrspace" else 0) == "*"

    def value_type(self) -> Type:
        """A type whose values are small enough to hold."""
        type_ = self.type()
        if type_.lanes > limits.LANES:
            raise Unsupported(f"a value of {type_.lanes} elements")
        return type_

    def _unstarred_type(self) -> Type:
        tokens = self.tokens
        token = tokens.take()
        if token in _SIMPLE_TYPES:
            return _SIMPLE_TYPES[token]
        if _INTEGER_TYPE.fullmatch(token) and 0 < int(token[1:]) <= limits.INTEGER_BITS:
            return types.integer(int(token[1:]))
        if token == "ptr":
            return self.layout.pointer(self.address_space())
        if token == "{":
            return types.struct(tuple(tokens.listed(self.type, "}")))
        if token == "<" and tokens.accept("{"):
            fields = tuple(tokens.listed(self.type, "}"))
            tokens.expect(">")
            return types.struct(fields, packed=True)
        if token in ("<", "["):
            return self._sequence_type(token)
        if token.startswith("%"):
            return self._named_type(unquoted(token))
        raise Unsupported(f"the type {token}")

    def _sequence_type(self, opening: str) -> Type:
        tokens, scale = self.tokens, 1
        if is_scalable := tokens.accept("vscale"):
            tokens.expect("x")
            scale, self.body.partial = self.vscale, True
        count = tokens.number() * scale
        tokens.expect("x")
        element = self.type()
        tokens.expect(">" if opening == "<" else "]")
        if opening == "<" and not (count and element.bits):
            raise Unsupported(f"a vector of {count} {element.name}")
        if is_scalable:
            name = f"<vscale x {count // scale} x {element.name}>"
            return Type("vector", name, members=(element,), count=count)
        if opening == "<":
            return types.vector(count, element)
        return Type("array", f"[{count} x {element.name}]", members=(element,), count=count)

    def _named_type(self, name: str) -> Type:
        if name not in self._named_types:
            text = self.lookup(name)
            if text is None:
                raise Unsupported(f"the undefined type {name}")
            outer, self.tokens = self.tokens, Tokens(text)
            type_ = self.type()
            self.tokens = outer
            if type_.kind == "struct":
                type_ = types.struct(type_.members, type_.packed, name)
            self._named_types[name] = type_
        return self._named_types[name]

    def address_space(self) -> int:
        if not self.tokens.accept("addrspace"):
            return 0
        self.tokens.expect("(")
        number = self.tokens.number()
        self.tokens.expect(")")
        return number

    def attributes(self, until: frozenset[str] = frozenset()) -> Attributes:
        tokens = self.tokens
        found: dict[str, tuple[str, ...]] = {}
        while token := tokens.peek():
            if token in _NO_ATTRIBUTE or token in until or token.endswith(":"):
                break
            if token[0] == "#" and token[1:].isdecimal():
                found |= self._attribute_group(tokens.take())
            elif token[0] == '"':
                tokens.take()
                found[unquoted(token)] = (unquoted(tokens.take()),) if tokens.accept("=") else ()
            elif not token.isidentifier() or self.at_type() or token[1:3] == "0x":
                break
            elif tokens.take() in ("align", "cc") and tokens.peek().isdecimal():
                found[token] = (tokens.take(),)
            elif token == "byval" and tokens.accept("("):
                found[token] = (str(self.layout.size(self.type())),)
                tokens.expect(")")
            elif tokens.accept("="):
                found[token] = (tokens.take(),)
            else:
                found[token] = tokens.bracketed() if tokens.peek() == "(" else ()
        return found

    def _attribute_group(self, name: str) -> Attributes:
        outer, self.tokens = self.tokens, self.definition(name)
        self._descend()
        self.tokens.accept("{")
        found = self.attributes()
        self._depth -= 1
        self.tokens = outer
        return found

    def definition(self, name: str) -> Tokens:
        """Of an attribute group or metadata node. One that is missing promises nothing."""
        text = self.lookup(name)
        self.body.partial |= text is None
        self._charge(len(text or "") // 8)
        return Tokens(text or "")

    def typed(self) -> Operand:
        return self.operand(self.value_type())

    def operand(self, type_: Type) -> Operand:
        token = self.tokens.take()
        if token.startswith("%"):
            return Operand(type_, unquoted(token))
        self._descend()
        operand = self._constant(type_, token)
        self._depth -= 1
        return operand

    def _charge(self, lanes: int) -> None:
        # A few characters can stand for a large constant, or a long attribute group.
        self._lanes += lanes
        if self._lanes > limits.ENTITY_CHARACTERS:
            raise Unsupported("constants this large")

    def literal(self, type_: Type, value: Value) -> Operand:
        self._charge(type_.lanes)
        name = f"constant {len(self.body.constants)}"
        self.body.constants[name] = value
        return Operand(type_, name)

    def _computed(self, expression: Instruction) -> Operand:
        expression.name = f"expression {len(self.body.expressions)}"
        self.body.expressions.append(expression)
        return Operand(expression.type, expression.name)

    def _constant(self, type_: Type, token: str) -> Operand:
        tokens = self.tokens
        if token in ("undef", "poison"):
            return self.literal(type_, filled(type_, UNDEF if token == "undef" else POISON))
        if token in ("zeroinitializer", "null", "none", "false"):
            return self.literal(type_, zero(type_))
        if token.startswith("@"):
            return self._computed(Instruction("global", type_, operation=unquoted(token[1:])))
        if token.startswith('c"') and type_.members == (types.I8,):
            text = unescaped(token[2:-1])
            return self.literal(type_, tuple(text[: type_.count].ljust(type_.count, b"\0")))
        if token == "splat":
            tokens.expect("(")
            return self._compound(type_, tokens.listed(self.typed, ")") * type_.count)
        if token == "<" and type_.packed:
            fields = self.operand(type_)
            tokens.expect(">")
            return fields
        if closing := {"<": ">", "[": "]", "{": "}"}.get(token):
            return self._compound(type_, tokens.listed(self.typed, closing))
        if token in CASTS or token in BINARY or token == "getelementptr":
            return self._computed(self._expression(type_, token))
        number = _number(type_, token)
        self.body.literals.append((type_, number))
        return self.literal(type_, number)

    def _compound(self, type_: Type, parts: list[Operand]) -> Operand:
        if not type_.is_compound or tuple(part.type for part in parts) != type_.parts:
            raise Unsupported(f"a constant that is no {type_.name}")
        constants = self.body.constants
        if all(part.name in constants for part in parts):
            return self.literal(type_, tuple(constants[part.name] for part in parts))
        return self._computed(Instruction("compound", type_, tuple(parts)))

    def _expression(self, type_: Type, opcode: str) -> Instruction:
        tokens = self.tokens
        expression = Instruction(opcode, type_, flags=tokens.keywords(FLAGS))
        if tokens.accept("inrange"):
            tokens.bracketed()
        tokens.expect("(")
        if opcode in CASTS:
            expression.operands = (self.typed(),)
            tokens.expect("to")
            self.type()
            tokens.expect(")")
            return expression
        if opcode == "getelementptr":
            expression.element = self.type()
            tokens.expect(",")
        expression.operands = tuple(tokens.listed(self.typed, ")"))
        return expression


def _number(type_: Type, token: str) -> int:
    if type_.kind == "float":
        return format_of(type_).parse(token)
    if type_.kind == "int" and token == "true":
        return 1
    if type_.kind == "int" and _INTEGER.fullmatch(token):
        return int(token) & type_.mask
    if type_.kind == "int" and token.startswith("u0x"):
        return int(token[1:], 16) & type_.mask
    raise Unsupported(f"the constant {token}")
