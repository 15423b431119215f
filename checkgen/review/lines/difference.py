"""Two versions of a function, lined up and with their names paired."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import groupby

from checkgen.align import Pair
from checkgen.code.ir_order import is_mirrored
from checkgen.code.targets.nvptx.machine import undeclared
from checkgen.review.lines import edits
from checkgen.review.lines.ir_moves import with_harmless_moves
from checkgen.review.lines.line_up import NAMES_VALUES, line_up, loose_shape
from checkgen.review.names.renaming import Asserted, agree, infer_renaming, register_class
from checkgen.review.names.scope import Shared
from checkgen.review.names.statements import (
    FIXED,
    LABEL,
    PHYSICAL,
    Statement,
    binding,
)
from checkgen.review.results import ChangeClass, Row
from checkgen.review.rewrites import CALL_JOINED, CALL_SPLIT, DECLARATIONS, OTHER, Rewrite


def evident_class(old: Asserted, new: Asserted) -> ChangeClass | None:
    """The class of a change to assembly, if it can be told without lining the versions up."""
    before, after = (
        [statement.shape for statement in _without_declarations(side)] for side in (old, new)
    )
    if sorted(before) != sorted(after):
        return "changed"
    if before != after and _register_types(old) == _register_types(new):
        return "reordered"
    if new.language != "asm":
        return None
    labels = (
        [n for statement in side.statements for n in statement.names if n[0] != PHYSICAL]
        for side in (old, new)
    )
    is_plain = next(labels) == next(labels) and any(
        a.names != b.names for a, b in zip(old.statements, new.statements, strict=True)
    )
    return "registers" if is_plain else None


class LineDifference:
    def __init__(
        self,
        old: Asserted,
        new: Asserted,
        shared: Shared,
        name: str,
        calls: tuple[set[int], set[int]],
    ) -> None:
        """`calls` are the rows of each version's PTX calls that span several lines."""
        self.old, self.new, self._shared, self._name, self._calls = old, new, shared, name, calls
        self.pairs, moves = line_up(old, new)
        self._has_moves = bool(moves)
        moved = [(old.statements[i], new.statements[j]) for i, j in moves]
        if new.language in NAMES_VALUES:
            self.pairs = with_harmless_moves(old.statements, new.statements, self.pairs, moves)
        self._facing = [
            (old.statements[i], new.statements[j])
            for i, j in self.pairs
            if i is not None and j is not None
        ]
        self.renamed = infer_renaming(old, new, moved + self._facing, shared, name)
        self._images = set(self.renamed.values())
        self._moved_names = {own for own in old.names if not agree(own, own, self.renamed)}

    @cached_property
    def change(self) -> ChangeClass:
        differing = [
            (pair, row) for pair, row in zip(self.pairs, self.rows, strict=True) if row.rewrites
        ]
        renames = any(before != after for before, after in self.renamed.items())
        if self.new.language == "ptx" and len(_undeclared(self.new)) > len(_undeclared(self.old)):
            return "changed"
        if (
            renames
            and not self._has_moves
            and all(None not in pair and row.rewrites == (DECLARATIONS,) for pair, row in differing)
        ):
            return "renamed"
        old, new = _without_declarations(self.old), _without_declarations(self.new)
        if sorted([statement.shape for statement in old]) != sorted(
            [statement.shape for statement in new]
        ):
            return "changed"
        reshaped = any(
            CALL_JOINED in row.rewrites or CALL_SPLIT in row.rewrites for _, row in differing
        )
        was, now = _register_types(self.old), _register_types(self.new)
        retyped = any(was[register] != now[register] for register in was.keys() & now.keys())
        if self._has_moves and not differing:
            return "reordered"
        if reshaped or retyped or not differing:
            return "changed"
        if all(map(self._only_registers_differ, old, new)):
            return "registers"
        old_keys, new_keys = self._order_keys(old, True), self._order_keys(new, False)
        directives = [Counter(statement.directive for statement in side) for side in (old, new)]
        moved = old_keys != new_keys and Counter(old_keys) == Counter(new_keys)
        is_code = self.new.language != "text"
        return "reordered" if moved and is_code and directives[0] == directives[1] else "changed"

    @cached_property
    def rows(self) -> list[Row]:
        """One for each pair."""
        rows = [self._row(i, j) for i, j in self.pairs]
        old, new = self.old.statements, self.new.statements
        dropped = {loose_shape(old[i]) for i, j in self.pairs if j is None and i is not None}
        arrived = {loose_shape(new[j]) for i, j in self.pairs if i is None and j is not None}
        moved = (
            dropped & arrived
            if self.new.language != "ir" or not self.new.is_unbroken
            else self._moved_in_ir()
        )
        for is_rewritten, group in groupby(range(len(rows)), key=lambda at: rows[at].unique):
            stretch = list(group)
            if is_rewritten and (
                rewrite := self._rewrite([self.pairs[at] for at in stretch], moved)
            ):
                for at in stretch:
                    rows[at] = rows[at]._replace(rewrites=(rewrite,), unique=False)
        return self._with_undeclared(rows) if self.new.language == "ptx" else rows

    def _moved_in_ir(self) -> set[str]:
        """The shapes of the lines that went from one place and came, unchanged, in another."""
        old, new = self.old.statements, self.new.statements
        went = {self._in_new_names(old[i]) for i, j in self.pairs if j is None and i is not None}
        return {
            loose_shape(new[j])
            for i, j in self.pairs
            if i is None and j is not None and new[j].text in went
        }

    def _with_undeclared(self, rows: list[Row]) -> list[Row]:
        wrong = set(_undeclared(self.new)) if not _undeclared(self.old) else set()
        note = "uses a register that is not declared"
        return [
            row._replace(rewrites=(OTHER,), unique=True, note=note) if j in wrong else row
            for row, (_, j) in zip(rows, self.pairs, strict=True)
        ]

    def _row(self, i: int | None, j: int | None) -> Row:
        if i is not None and j is not None:
            row = self._facing_row(self.old.statements[i], self.new.statements[j])
            if (i in self._calls[0]) == (j in self._calls[1]):
                return row
            layout = CALL_JOINED if i in self._calls[0] else CALL_SPLIT
            return row._replace(rewrites=(*row.rewrites, layout))
        statement = self.new.statements[j or 0] if i is None else self.old.statements[i]
        text = edits.with_directive(
            statement, statement.text if i is None else self._in_new_names(statement)
        )
        return edits.lone_row(
            text, j is None, DECLARATIONS if self._is_declaration(statement) else None
        )

    def _rewrite(self, stretch: Sequence[Pair], moved: set[str]) -> Rewrite | None:
        """The one rewrite of neighbouring rows; None if they only move lines or change operands."""
        old = [self.old.statements[i] for i, _ in stretch if i is not None]
        new = [self.new.statements[j] for _, j in stretch if j is not None]
        if any(loose_shape(statement) in moved for statement in (*old, *new)):
            return None
        if all(None not in pair for pair in stretch) and all(
            edits.is_same_operation(*facing) for facing in zip(old, new, strict=True)
        ):
            return None
        return edits.stretch_rewrite(
            old, new, self.renamed, self.new.language in ("ir", "mir", "mlir")
        )

    def _is_declaration(self, statement: Statement) -> bool:
        # A PTX function without declarations has an empty line in their place.
        return self.new.language == "ptx" and bool(edits.declared(statement) or not statement.text)

    def _facing_row(self, old: Statement, new: Statement) -> Row:
        same_names = old.names == new.names and self._moved_names.isdisjoint(old.names)
        if old is new and same_names:
            text = edits.with_directive(new, new.text)
            return Row(text, text)
        found: list[Rewrite] = []
        unique = False
        if old.directive != new.directive:
            found.append(edits.directive_rewrite(old.directive, new.directive))
        if mirrored := self._mirrored(old, new):
            found.append(mirrored)
        elif old.shape != new.shape:
            if edits.declared(old) and edits.declared(old) == edits.declared(new):
                found.append(DECLARATIONS)
            else:
                has_types = self.new.language in ("ir", "mir", "mlir")
                described = edits.shape_rewrites(
                    old.shape, new.shape, old.opcode, new.opcode, has_types
                )
                unique = not described
                found += described or [OTHER]
        if len(old.names) != len(new.names):
            # Operands came or went; those that stay must still be the same ones.
            kept = [self.renamed.get(name, name) for name in old.names]
            fewer, more = sorted((kept, list(new.names)), key=len)
            remaining = iter(more)
            unique |= not all(name in remaining for name in fewer)
        elif not (mirrored or (same_names and old.spellings == new.spellings)):
            unique |= self._name_rewrites(old, new, found)
        if not found:
            text = edits.with_directive(new, new.text)
            return Row(text, text)
        explicit = old.directive != new.directive and (new.directive != "NEXT" or len(found) == 1)
        old_text = edits.with_directive(old, self._in_new_names(old), explicit)
        return Row(old_text, edits.with_directive(new, new.text, explicit), tuple(found), unique)

    def _mirrored(self, old: Statement, new: Statement) -> Rewrite | None:
        """If a line of IR only has its operands the other way round, to the same end."""
        if self.new.language != "ir" or not len(old.names) == len(new.names) == 3:
            return None
        turned = new.names[0], new.names[2], new.names[1]
        if turned == new.names or not is_mirrored(
            edits.outline(old.shape), edits.outline(new.shape)
        ):
            return None
        # No pair of lines links a parameter that only this line uses.
        renamed = {
            name: self.renamed.get(name, "" if name in self.old.defined else name)
            for name in old.names
        }
        if not all(agree(a, b, renamed) for a, b in zip(old.names, turned, strict=True)):
            return None
        return Rewrite("commuted", opcode=new.opcode)

    def _name_rewrites(self, old: Statement, new: Statement, found: list[Rewrite]) -> bool:
        """Add the rewrites of operands, and say whether more differs than they tell."""
        wrong = []
        for one, other, was, now in zip(
            old.names, new.names, old.spellings, new.spellings, strict=True
        ):
            if not agree(one, other, self.renamed):
                wrong.append((one, other))
            elif was != now:
                if self.new.language == "ptx" and register_class(one) != register_class(other):
                    found.append(
                        Rewrite("register-class", (register_class(one),), (register_class(other),))
                    )
                elif self._rebound(one, other, was, now):
                    found.append(Rewrite("variable-pattern", opcode=edits.outline(new.shape)))
        found[:] = dict.fromkeys(found)
        if not wrong:
            return False
        where = new.opcode or edits.outline(new.shape)
        before = sorted(self.renamed.get(one, one) for one, _ in wrong)
        if len(wrong) > 1 and before == sorted(other for _, other in wrong):
            found.append(Rewrite("swapped", opcode=where))
        elif len(set(wrong)) == 1 and wrong[0][0][0] == wrong[0][1][0] == FIXED:
            one, other = wrong[0]
            found.append(Rewrite("text", (one[1:],), (other[1:],), where))
            return False
        else:
            found.append(Rewrite("operands", opcode=where))
        return True

    def _rebound(self, one: str, other: str, was: str, now: str) -> bool:
        """Whether a variable is defined otherwise. Its definition may move with its first use."""
        if binding(was) == binding(now):
            return False
        in_step = len(self._facing) == len(self.pairs) and not self._has_moves
        return in_step or self.old.bindings.get(one) != self.new.bindings.get(other)

    def _only_registers_differ(self, old: Statement, new: Statement) -> bool:
        if (old.directive, old.shape) != (new.directive, new.shape):
            return False
        return all(
            binding(was) == binding(now)
            if agree(one, other, self.renamed)
            else self._is_register(one, True) and self._is_register(other, False)
            for one, other, was, now in zip(
                old.names, new.names, old.spellings, new.spellings, strict=True
            )
        )

    def _is_register(self, name: str, is_old: bool) -> bool:
        body, shared = (self.old, self._shared.old) if is_old else (self.new, self._shared.new)
        return not (
            name[0] in LABEL + FIXED
            or body.language == "text"
            or name in body.non_registers
            or self._name in shared.get(name, ())
        )

    def _order_keys(self, statements: Sequence[Statement], is_old: bool) -> list[Hashable]:
        """Each line without its registers and labels."""
        shared = self._shared.old if is_old else self._shared.new
        renamed = self.renamed if is_old else {}
        return [
            (
                statement.shape,
                *(renamed.get(n, n) for n in statement.names if n[0] == FIXED or n in shared),
            )
            for statement in statements
        ]

    def _in_new_names(self, statement: Statement) -> str:
        if self._moved_names.isdisjoint(statement.names):
            return statement.text
        spellings = []
        for name, spelling in zip(statement.names, statement.spellings, strict=True):
            image = self.renamed.get(name)
            if image is None and name in self._images:
                image = f"{name}'"  # Another value has taken this name.
            if image and self.old.language == "ptx" and register_class(name):
                spelling = re.sub(r"^r%[a-z]+", register_class(name), image)
            elif image:
                spelling = spelling.replace(name[1:], image[1:], 1)
            spellings.append(spelling)
        return statement.respelled(spellings)


def _without_declarations(body: Asserted) -> Sequence[Statement]:
    if body.language != "ptx":
        return body.statements
    return [statement for statement in body.statements if not edits.declared(statement)]


def _register_types(body: Asserted) -> dict[str, str]:
    """The type that a PTX function declares for each class of registers."""
    declarations = map(edits.declared, body.statements if body.language == "ptx" else ())
    return {
        declaration.split()[2]: declaration.split()[1]
        for declaration in declarations
        if declaration
    }


def _undeclared(body: Asserted) -> list[int]:
    return undeclared([statement.text for statement in body.statements])
