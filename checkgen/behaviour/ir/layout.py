"""Sizes, alignments and byte order, from a data layout string."""

import re

from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.limits import Unsupported

_DEFAULTS = "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32-a:0"
_SPECIFICATION = re.compile(r"([pifva])(\d{0,8})((?::\d{1,4})+)")


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


class Layout:
    def __init__(self, text: str, *, guessed: bool = False) -> None:
        self.guessed = guessed
        """A triple implies a layout, and no text gives it."""
        self.big_endian = "E" in text.split("-")
        self._numbers: dict[tuple[str, int], list[int]] = {}
        self._offsets: dict[Type, list[int]] = {}
        self._alignments: dict[Type, int] = {}
        for part in f"{_DEFAULTS}-{text}".split("-"):
            if found := _SPECIFICATION.fullmatch(part):
                letter, key, numbers = found.groups()
                self._numbers[letter, int(key or 0)] = list(map(int, numbers[1:].split(":")))

    def pointer(self, address_space: int) -> Type:
        name = f"ptr addrspace({address_space})" if address_space else "ptr"
        return Type("ptr", name, self._pointer(address_space)[0], address_space=address_space)

    def index_bits(self, pointer: Type) -> int:
        numbers = self._pointer(pointer.address_space)
        return numbers[3] if len(numbers) > 3 else pointer.bits

    def _pointer(self, address_space: int) -> list[int]:
        return self._numbers.get(("p", address_space), self._numbers["p", 0])

    def store_size(self, type_: Type) -> int:
        if type_.kind == "struct":
            return round_up(self.offsets(type_)[-1], self.alignment(type_))
        if type_.kind == "array":
            return type_.count * self.size(type_.members[0])
        if not type_.scalar.bits:
            raise Unsupported(f"{type_.name} in memory")
        return (type_.scalar.bits * type_.lanes + 7) // 8

    def size(self, type_: Type) -> int:
        """With the padding that separates the elements of an array."""
        return round_up(self.store_size(type_), self.alignment(type_))

    def offset(self, type_: Type, index: int) -> int:
        if type_.kind == "struct":
            return self.offsets(type_)[index]
        return index * self.size(type_.members[0])

    def offsets(self, struct: Type) -> list[int]:
        """Where each field starts, then where the last one ends."""
        if struct not in self._offsets:
            starts, end = [], 0
            for field in struct.members:
                starts.append(end if struct.packed else round_up(end, self.alignment(field)))
                end = starts[-1] + self.size(field)
            self._offsets[struct] = [*starts, end]
        return self._offsets[struct]

    def alignment(self, type_: Type) -> int:
        if type_ not in self._alignments:
            self._alignments[type_] = max(1, self._alignment(type_))
        return self._alignments[type_]

    def _alignment(self, type_: Type) -> int:
        match type_.kind:
            case "struct" if type_.packed:
                return 1
            case "struct":
                return max([self._numbers["a", 0][0] // 8, *map(self.alignment, type_.members)])
            case "array":
                return self.alignment(type_.members[0])
            case "ptr":
                return self._pointer(type_.address_space)[1] // 8
            case "int":
                widths = sorted(width for letter, width in self._numbers if letter == "i")
                nearest = next((width for width in widths if width >= type_.bits), widths[-1])
                return self._numbers["i", nearest][0] // 8
        stated = self._numbers.get((type_.kind[0], type_.scalar.bits * type_.lanes))
        return stated[0] // 8 if stated else 1 << (self.store_size(type_) - 1).bit_length()
