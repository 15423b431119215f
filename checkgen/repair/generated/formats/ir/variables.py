"""Name IR values and spell them as FileCheck variables."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from checkgen.filecheck.pattern import Pattern, Piece
from checkgen.filecheck.spelling import reads_as_lit_keyword
from checkgen.repair.generated.formats.ir.tokens import Token, Tokenised

_MOST_BACK_REFERENCES = 9


class FileValues:
    """The values that outlive a function and that one prefix has defined so far."""

    def __init__(self) -> None:
        self.by_key: dict[str, str] = {}
        self.names: set[str] = set()


class Namer:
    """The variables of one block, or of one line of a globals section.

    `visible` holds what earlier checks have defined; new file values go to its last member.
    """

    def __init__(
        self,
        visible: Sequence[FileValues],
        generated_prefix: str = "",
        tbaa_types: Mapping[str, str] | None = None,
        local_pattern: str = ".*",
        spells_dots: bool = False,
        file_sigil: str = "",
    ) -> None:
        self._file_sigil = file_sigil
        self._visible = visible[::-1]
        self._generated_prefix = generated_prefix
        self._tbaa_types = tbaa_types or {}
        self._local_pattern = local_pattern
        self._spells_dots = spells_dots
        self._defined: set[str] = set()
        self._forms: dict[str, list[Token]] = {}
        self.names: dict[str, str] = {}
        """The variable of each value met so far."""

    def meet(self, tokens: Iterable[Token]) -> None:
        """Give each new value its default name."""
        for token in dict.fromkeys(tokens):
            if token.key in self.names:
                continue
            known = token.pattern and next(
                (each.by_key[token.key] for each in self._visible if token.key in each.by_key), ""
            )
            sigil = self._file_sigil if token.pattern else ""
            self.names[token.key] = known or sigil + self._default_name(token)
            if known:
                self._defined.add(token.key)

    def is_file_name(self, name: str) -> bool:
        return any(name in each.names for each in self._visible)

    def separate_clashes(
        self, tokens: Sequence[Token], reserved: Callable[[str], bool] | None
    ) -> None:
        """Rename values that share a name, if one is still needed after the other's definition.

        With `reserved`, no two values share a name at all, and no local takes a reserved one.
        """
        taken = set(self.names.values())
        if reserved is None and (len(taken) == len(self.names) or not self._clash_harms(tokens)):
            return
        holders: set[str] = set()
        # File values first: other blocks rely on their names.
        for key, name in sorted(self.names.items(), key=lambda item: item[0][0] == "%"):
            if name in holders or (reserved and key[0] == "%" and reserved(name)):
                count = 1
                while f"{name}_{count}" in taken:
                    count += 1
                self.names[key] = f"{name}_{count}"
                taken.add(self.names[key])
            holders.add(self.names[key])

    def spell(self, text: Tokenised) -> str:
        """The text with its tokens as variables, each defined where it first occurs."""
        distinct = dict.fromkeys(text.tokens)
        for token in distinct:
            self._forms.setdefault(token.key, []).append(token)
        frames = {token: self._frame(token) for token in distinct}
        names, defined = self.names, self._defined
        spellings = []
        for token in text.tokens:
            before, pattern, after = frames[token]
            key = token.key
            if key in defined:
                spellings.append(f"{before}[[{names[key]}]]{after}")
                continue
            defined.add(key)
            spellings.append(f"{before}[[{names[key]}:{pattern}]]{after}")
            if token.pattern:
                self._visible[0].by_key[key] = names[key]
                self._visible[0].names.add(names[key])
        return text.joined(spellings)

    def _frame(self, token: Token) -> tuple[str, str, str]:
        """What stands before the brackets, the pattern, and what stands after them.

        A local's lead and colon move inside the pattern if all its mentions agree on them.
        """
        if token.pattern:
            return token.lead, token.pattern, ""
        before = after = ""
        lead, colon = token.lead, token.colon
        for other in self._forms[token.key]:
            if other.lead != token.lead:
                before, lead = token.lead, ""
            if other.colon != token.colon:
                after, colon = token.colon, ""
        return before, f"{lead}{self._local_pattern}{colon}", after

    def _default_name(self, token: Token) -> str:
        name = token.key[1:]
        if name.isdigit():
            typed = token.stem == "TBAA" and self._tbaa_types.get(token.key)
            return f"{typed}_TBAA{name}" if typed else token.stem + name
        if self._spells_dots and name[0] == "." and not token.pattern:
            name = f"dot{name[1:]}"
        stem = name.rstrip("0123456789")
        if stem != name and stem.upper() == token.stem:
            name = self._generated_prefix + name
        name = name.replace(".", "_").upper()
        if not (name.isascii() and name.isidentifier()):
            name = re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)
        return f"{name}_" if name[-1] in "NESDL" and reads_as_lit_keyword(name) else name

    def _clash_harms(self, tokens: Sequence[Token]) -> bool:
        holders = {self.names[key]: key for key in self._defined}
        seen = set(self._defined)
        for token in tokens:
            name = self.names[token.key]
            if token.key not in seen:
                seen.add(token.key)
                holders[name] = token.key
            elif holders[name] != token.key:
                return True
        return False


def limit_back_references(line: str) -> str:
    """FileCheck can reuse only the first nine variables that one line defines."""
    if line.count("[[") <= _MOST_BACK_REFERENCES + 1:
        return line
    patterns: list[tuple[str, str]] = []

    def respell(piece: Piece) -> str:
        if piece.definition is not None:
            patterns.append((piece.name, piece.definition))
            return piece.written
        late = dict(patterns[_MOST_BACK_REFERENCES:])
        return f"{{{{{late[piece.name]}}}}}" if piece.name in late else piece.written

    return Pattern.parse(line).respelled(respell)


def tbaa_types(output: str) -> dict[str, str]:
    """The type, as part of a variable name, for each node that a `!tbaa` attachment names."""
    tags = set(re.findall(r"!tbaa (!\d+)", output))
    nodes = dict(re.findall(r"^(!\d+) = !\{(.*)\}$", output, re.M)) if tags else {}
    types = {}
    for tag in tags:
        access_type = "".join(nodes.get(tag, "").split(",")[1:2]).strip()
        named = re.fullmatch(r'!"(.*)"', nodes.get(access_type, "").partition(",")[0])
        if not named:
            return {}  # Quirk: one tag of another layout leaves all the others unnamed too.
        types[tag] = re.sub(r"\W|^(?=\d)", "_", _short_name(named[1]), flags=re.ASCII).upper()
    return types


def _short_name(name: str) -> str:
    pointee = name.partition(" ")[2]
    if name.startswith("p") and pointee:
        return ("char" if pointee.startswith("omnipotent") else pointee) + "ptr"
    if name.startswith("any"):
        return "anyptr"
    return "char" if name.startswith("omnipotent") else name
