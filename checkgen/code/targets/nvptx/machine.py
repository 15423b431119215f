"""PTX, whose registers are virtual and whose only implicit one is the carry."""

import re
from collections.abc import Sequence

from checkgen.code.instruction import Instruction, Words
from checkgen.code.machine import Effect, Machine, Order, Place, Units, only_if, shared
from checkgen.code.signature import Signature
from checkgen.code.subtarget import Subtarget

_CARRY = ("the carry",)
_COMPUTES = Words(
    r"abs addc? and bf[ei] bfind bmsk brev clz cnot copysign cos cvta? div dp[24]a ex2 fma fns"
    r" isspacep lg2 lop3 madc? mad24 mapa max min mov mul mul24 neg not or popc prmt rcp rem rsqrt"
    r" sad selp set setp shf sh[lr] sin slct sqrt subc? szext tanh testp xor"
)
_ORDERED_RESULTS = Words(
    r"activemask alloca atom elect ldmatrix match mma movmatrix redux shfl stacksave suld suq tex"
    r" tld4 txq vote"
)
_ORDERED = Words(
    r"applypriority bar barrier cp discard fence griddepcontrol membar nanosleep prefetchu? red"
    r" stackrestore stmatrix sust trap"
)
_COMMUTES = re.compile(r"(?:add|and|x?or|min|max|mul\.(?:lo|hi|wide))\.(?:[bsu]\d+|pred)")
_CHANGING_REGISTER = re.compile(r"%(?:clock|globaltimer|pm\d|smid|warpid)")
_ORDERING = re.compile(r"\.(?:volatile|relaxed|acquire|release|mmio|async|bulk)")
_SPACE = re.compile(r"\.(global|shared|local|const|param)")
_ADDRESS = re.compile(r"\[([^+\]]+)(?:\+(-?\d+))?\]")
_SIZE = re.compile(r"(?:\.v(\d))?\.[bsuf](\d+)$")
_OWN_PARAMETER = re.compile(r"\[[\w$]+_param_\d+[+\]]")
_HALF = re.compile(r"\{ \.reg \.b\d+ tmp; (mov\.b\d+ \{[^}]*\}, %\w+); \}")
_DECLARATION = re.compile(r"\.reg \.\w+ %([a-z]+)<(\d{1,9})>")


class Nvptx(Machine):
    register = re.compile(r"(%(?:(?:r[sdq]?|fd?|p|hh?)\d+|SPL?))\b")
    comment = re.compile(r"//")

    def units(self, register: str) -> Units:
        return (register,)

    def blank(self, register: str) -> str:
        return register.rstrip("0123456789")

    def is_usual(self, signature: Signature) -> bool:
        return True

    def decode(self, instruction: Instruction) -> tuple[Effect, ...] | None:
        if half := _HALF.fullmatch(instruction.code):
            instruction = self.parse(half[1])
        code = instruction.code.removesuffix(";")
        if _DECLARATION.fullmatch(code):
            return (Effect(code.partition("<")[0], kind="constant"),)
        if ";" in code:
            return None
        if code in ("{", "}") or code.startswith(
            (".param", ".local", ".reg", ".pragma", "prototype")
        ):
            return (Effect(re.sub(r"(?<=__local_depot)\d+", "", code), order="barrier"),)
        if code[0] == "{":
            return None
        guard = code.partition(" ")[0] if instruction.is_predicated else ""
        name, operands = instruction.opcode, instruction.operands
        stem = name.partition(".")[0]
        if stem == "bra":
            return self.transfer(code, "branch" if guard else "jump")
        key, named = self.operand(re.sub(r"(?<=__local_depot)\d+", "", code))
        if stem in ("ret", "exit") and not guard:
            return (Effect(key, order="fixed", flow="stop"),)
        has_result = bool(operands) and operands[0][0] in "%{_"
        if stem == "call" or (stem in _ORDERED and ".red." not in name.replace("cp.", "")):
            return (Effect(key, named, order="barrier"),)
        if stem == "st":
            order = self._order(name, "store")
            if _OWN_PARAMETER.match(operands[0]):
                return None
            return (Effect(key, named, order=order, place=self._place(name, operands[0])),)
        if not has_result or not self.operand(operands[0])[1]:
            return None
        effect = self._with_result(key, name, operands)
        if effect and guard:
            reads = effect.reads + self.operand(guard)[1] + effect.writes
            effect = effect._replace(reads=reads, kind="operation")
        return effect and (effect,)

    def _with_result(self, key: str, name: str, operands: Sequence[str]) -> Effect | None:
        stem = name.partition(".")[0]
        writes, reads = self.operand(operands[0])[1], self.operand(" ".join(operands[1:]))[1]
        if stem in ("ld", "ldu"):
            if name.startswith("ld.param") and _OWN_PARAMETER.match(operands[1]):
                return Effect(key, reads, writes)
            order, place = self._order(name, "load"), self._place(name, operands[1])
            return Effect(key, reads, writes, order=order, place=place)
        if stem in _ORDERED_RESULTS or _CHANGING_REGISTER.search(key):
            return Effect(key, reads, writes, order="barrier")
        if stem not in _COMPUTES:
            return None
        reads += only_if(stem in ("addc", "subc", "madc"), _CARRY)
        effect = Effect(key, reads, writes + only_if(".cc" in name, _CARRY))
        if stem == "mov" and self.operand(operands[0])[0] == self.operand(operands[1])[0]:
            return effect._replace(kind="copy") if len(writes) == 1 else effect
        return effect._replace(commutes=int(len(reads) == 2 and bool(_COMMUTES.fullmatch(name))))

    def _order(self, name: str, plain: Order) -> Order:
        return "barrier" if _ORDERING.search(name) else plain

    def _place(self, name: str, operand: str) -> Place:
        space, address, size = _SPACE.search(name), _ADDRESS.fullmatch(operand), _SIZE.search(name)
        place = Place(space=space[1] if space else "")
        if not (address and size):
            return place
        form, base = self.operand(address[1])
        if place.space == "param" and not base:
            place = Place(space=f"param {form}")
        length = int(size[1] or 1) * int(size[2]) // 8
        return place._replace(base=base, form=form, offset=int(address[2] or 0), size=length)


def undeclared(lines: Sequence[str]) -> list[int]:
    """The lines with a register beyond those that the function declares."""
    counts = {found[1]: int(found[2]) for line in lines if (found := _DECLARATION.match(line))}
    return [
        row
        for row, line in enumerate(lines if counts else ())
        if any(
            int(number) >= counts.get(letters, 0)
            for letters, number in re.findall(r"%(r[sdq]?|fd?|p|hh?)(\d{1,9})\b", line)
        )
    ]


def machine_for(subtarget: Subtarget) -> Machine:
    return shared(Nvptx)
