"""The one-to-one renaming that explains the most of a change, and no more than is safe."""

import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from functools import cached_property

from checkgen.code.instruction import HOLE, Syntax
from checkgen.code.ir import variable_for
from checkgen.code.signature import may_not_return
from checkgen.review.names.scope import Shared, without_swaps
from checkgen.review.names.statements import LABEL, VARIABLE, VIRTUAL, Statement, binding

_RENAMABLE = VARIABLE + VIRTUAL + LABEL
_LABEL_SHAPE = re.compile(rf"{HOLE}(?::(?: |$)|$)")
_NESTED = re.compile(r"\([^()]*\)|<[^<>]*>|\{[^{}]*\}|\[[^][]*\]")
_PARAMETER = re.compile(r'(?<![-\w.$])(%?)([-\w.$]++|"[^"]*")\s*$')
_NOT_VALUES = ("STRUCT_", "CLASS_", "UNION_", "GLOB")


class Asserted:
    """What one RUN line asserts about one function."""

    def __init__(
        self,
        statements: Sequence[Statement],
        language: Syntax,
        source: Sequence[str] = (),
        types: Container[str] = (),
    ) -> None:
        self.statements, self.language, self.source = statements, language, source
        self.types = types
        self.opcodes = Counter([statement.opcode for statement in statements if statement.opcode])

    @cached_property
    def defined(self) -> dict[str, Statement]:
        return {name: statement for statement in self.statements for name in statement.defines}

    @cached_property
    def names(self) -> set[str]:
        return {name for statement in self.statements for name in statement.names}

    @cached_property
    def is_unbroken(self) -> bool:
        """Whether the checks leave out no line between their first and their last."""
        start = int(bool(self.statements) and self.statements[0].directive == "LABEL")
        # IR and MIR have an empty line, which is not checked, above each block.
        skips_empty = self.language in ("ir", "mir", "mlir")
        return all(
            statement.directive in ("", "SAME")
            and (row == start or (skips_empty and not statement.opcode))
            for row, statement in enumerate(self.statements)
            if statement.directive != "NEXT" and statement.directive != "EMPTY" and row >= start
        )

    @property
    def may_not_return(self) -> bool:
        return may_not_return(self.source)

    def lacks_labels_of(self, other: "Asserted") -> bool:
        """Whether it still names a block whose label only the other version checks."""
        gone = other._labels - self._labels
        return len(self._labels) < len(other._labels) and not gone.isdisjoint(self.names)

    @cached_property
    def _labels(self) -> set[str]:
        names = [
            statement.names[0]
            for statement in self.statements
            if statement.defines and _LABEL_SHAPE.match(statement.shape)
        ]
        return {default_variable(n[1:]) if n[0] == VIRTUAL else n for n in names}

    @cached_property
    def bindings(self) -> dict[str, list[str]]:
        """The patterns that define each variable."""
        found: dict[str, list[str]] = {}
        for statement in self.statements:
            for name, spelling in zip(statement.names, statement.spellings, strict=True):
                if pattern := binding(spelling):
                    found.setdefault(name, []).append(pattern)
        return found

    @cached_property
    def non_registers(self) -> set[str]:
        """The variables and IR names that stand for a block, an attribute or metadata."""
        found = set()
        for statement in self.statements:
            pieces = statement.shape.split(HOLE)
            for lead, name, spelling in zip(
                pieces, statement.names, statement.spellings, strict=False
            ):
                if (
                    lead.endswith(("label ", "label %", "#", "@", "!"))
                    or statement.shape in (HOLE, f"{HOLE}:")
                    or ":!" in spelling
                    or ":label " in spelling
                    or (
                        statement.opcode == "phi"
                        and lead.endswith((", ", ", %"))
                        and "[" not in lead
                    )
                ):
                    found.add(name)
        return found

    @cached_property
    def origins(self) -> dict[str, str | int]:
        """What a name refers to if no check defines it: a label, or a parameter's position."""
        blocks = [
            statement.text[:-1] for statement in self.statements if statement.shape == f"{HOLE}:"
        ]
        parameters = _parameters(self.source)
        return {
            spelled: VIRTUAL + name if names is blocks else index
            for names in (blocks, parameters)
            for index, name in enumerate(names)
            for spelled in (VIRTUAL + name, default_variable(name), f"{VARIABLE}BB{name}")
            if self.language == "ir"
        }


def infer_renaming(
    old: Asserted,
    new: Asserted,
    pairs: Sequence[tuple[Statement, Statement]],
    shared: Shared,
    name: str,
) -> dict[str, str]:
    """Map the old names to new ones, going by lines that face each other.

    A name that a checked line defines goes where its definition goes. Any other name stands for
    something that the checks do not show, so it may only change where that cannot be a swap.
    """
    old_shared = {other for other in old.names if name in shared.old.get(other, ())}
    new_shared = {other for other in new.names if name in shared.new.get(other, ())}
    renamed = {name: shared.renamed[name] for name in old_shared if name in shared.renamed}
    taken = set(renamed.values())
    for shared_name in (old_shared | new_shared) & old.names & new.names:
        if shared_name not in renamed and shared_name not in taken:
            renamed[shared_name] = shared_name
            taken.add(shared_name)

    def link(before: str, after: str, into: dict[str, str]) -> None:
        if (
            before[0] == after[0]
            and before[0] in _RENAMABLE
            and not (before in renamed or before in into or after in taken)
            and not (before in old_shared or after in new_shared)
        ):
            into[before] = after
            taken.add(after)

    for before, after in pairs:
        for names in zip(before.defines, after.defines, strict=False):
            link(*names, renamed)
    free: dict[str, str] = {}
    for before, after in pairs:
        if len(before.names) == len(after.names):
            for one, other in zip(before.names, after.names, strict=True):
                if one in renamed:
                    continue
                if one in old.defined and other in new.defined:
                    link(one, other, renamed)
                elif one not in old.defined and other not in new.defined:
                    link(one, other, free)
    safe = {
        a: b for a, b in without_swaps(free).items() if _may_be_one_thing(a, b, old, new, renamed)
    }
    return renamed | safe


def agree(before: str, after: str, renamed: Mapping[str, str]) -> bool:
    """Whether two names stand for the same thing."""
    return renamed.get(before) == after if before[0] in _RENAMABLE else before == after


def register_class(name: str) -> str:
    """The letters of a PTX register, which give its type; empty for any other name."""
    found = re.fullmatch(r"r(%[a-z]+)\d+", name)
    return found[1] if found else ""


def _may_be_one_thing(
    before: str, after: str, old: Asserted, new: Asserted, renamed: Mapping[str, str]
) -> bool:
    """For two names that no checked line defines."""
    if before[0] == LABEL:
        # The first number of `.LCPI3_0` counts functions; the second picks a constant.
        return re.sub(r"\d+_", "", before) == re.sub(r"\d+_", "", after)
    if old.language == "ptx":
        return True
    was = old.origins.get(before)
    origins = renamed.get(was, was) if isinstance(was, str) else was, new.origins.get(after)
    if before == after:
        # A variable keeps its name when blocks and parameters are renumbered.
        is_renumbered = before.startswith("vTMP") and old.origins.keys() != new.origins.keys()
        return None in origins or origins[0] == origins[1] or is_renumbered
    if None not in origins:
        return origins[0] == origins[1]
    return before[0] == VARIABLE and not any(
        n[1:].startswith(_NOT_VALUES) or n in old.types or n in new.types for n in (before, after)
    )


def _parameters(source: Sequence[str]) -> list[str]:
    """The names of a function's parameters, in IR or in C. IR numbers those that have none."""
    header = " ".join(source[:20])
    is_ir = header.startswith("define ")
    listed = (header.partition("@")[2] if is_ir else header).partition("(")[2]
    for _ in range(3):
        listed = _NESTED.sub("T" if is_ir else "", listed)
    names: list[str] = []
    numbered = 0
    for parameter in filter(str.strip, listed.partition(")")[0].split(",")):
        found = _PARAMETER.search(parameter)
        is_named = found and (not is_ir or (found[1] and " " in parameter.strip()))
        names.append(found[2].strip('"') if found and is_named else str(numbered))
        numbered += names[-1].isdigit()
    return names


def default_variable(name: str) -> str:
    """The variable that generated checks use for an IR name."""
    return VARIABLE + variable_for(name)
