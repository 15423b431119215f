"""Classify the change to what one RUN line asserts about one function."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from checkgen.align import Pair
from checkgen.review import edits
from checkgen.review.flags import code_flags
from checkgen.review.line_up import line_up, loose_shape
from checkgen.review.model import GAP, ChangeClass, Comparison, Row
from checkgen.review.renaming import Asserted, agree, infer_renaming, register_class
from checkgen.review.scope import Shared
from checkgen.review.statements import (
    FIXED,
    LABEL,
    PHYSICAL,
    Assertion,
    Reader,
    Statement,
    Syntax,
    binding,
)
from checkgen.words import quote

CONTEXT = 3
"""How many unchanged rows are kept on each side of a change."""

_OPEN_CALL = re.compile(r"(?:@!?\S+ )?call\b[^;]*$")


class Side(NamedTuple):
    assertions: Sequence[Assertion]
    reader: Reader
    source: Sequence[str] = ()
    """The function's lines in the test's input."""


def compare(old: Side, new: Side, shared: Shared, name: str) -> Comparison:
    old_lines, old_calls = _whole_statements(old.assertions, old.reader.language)
    new_lines, new_calls = _whole_statements(new.assertions, new.reader.language)
    if old_lines == new_lines and old_calls == new_calls:
        return Comparison("regrouped")
    before = Asserted(old.reader.read(old_lines), old.reader.language, old.source)
    after = Asserted(new.reader.read(new_lines), new.reader.language, new.source)
    difference = _Difference(before, after, shared, name)
    rows = list(difference.rows(old_calls, new_calls))
    change = difference.classify(rows)
    if change == "renamed":
        return Comparison(change)
    old_opcodes, new_opcodes = _opcodes(before.statements), _opcodes(after.statements)
    flags, flagged_rows = code_flags(before, after, difference.pairs, difference.renamed)
    for index in flagged_rows:
        rows[index] = rows[index]._replace(unique=bool(rows[index].edits), flagged=True)
    return Comparison(
        change,
        flags=flags,
        rows=near_changes(rows),
        opcodes_removed=tuple((old_opcodes - new_opcodes).most_common()),
        opcodes_added=tuple((new_opcodes - old_opcodes).most_common()),
        instructions=(old_opcodes.total(), new_opcodes.total()),
    )


def one_sided(change: ChangeClass, side: Side, is_new: bool) -> Comparison:
    """For checks that only one version has."""
    statements = side.reader.read(_whole_statements(side.assertions, side.reader.language)[0])
    count = _opcodes(statements).total()
    texts = [edits.with_directive(each, each.text) for each in statements]
    rows = tuple(_lone_row(text, not is_new, "") for text in texts)
    return Comparison(change, rows=rows, instructions=(0, count) if is_new else (count, 0))


def near_changes(rows: Sequence[Row]) -> tuple[Row, ...]:
    """The rows that differ and their neighbours, with a gap for each stretch of the others."""
    wanted = [False] * (len(rows) + 2 * CONTEXT)
    for index in (index for index, row in enumerate(rows) if row.edits or row.flagged):
        wanted[index : index + 2 * CONTEXT + 1] = [True] * (2 * CONTEXT + 1)
    kept: list[Row] = []
    for row, keep in zip(rows, wanted[CONTEXT:], strict=False):
        if keep or (kept and kept[-1] is not GAP):
            kept.append(row if keep else GAP)
    return tuple(kept[:-1] if kept and kept[-1] is GAP else kept)


class _Difference:
    """Two bodies, lined up and with their names paired."""

    def __init__(self, old: Asserted, new: Asserted, shared: Shared, name: str) -> None:
        self._old, self._new, self._shared, self._name = old, new, shared, name
        self.pairs, moved = line_up(old, new)
        self._facing = [
            (old.statements[i], new.statements[j])
            for i, j in self.pairs
            if i is not None and j is not None
        ]
        self.renamed = infer_renaming(old, new, moved + self._facing, shared, name)
        self._images = set(self.renamed.values())
        self._moved_names = {each for each in old.names if not agree(each, each, self.renamed)}

    def classify(self, rows: Sequence[Row]) -> ChangeClass:
        differing = [(pair, row) for pair, row in zip(self.pairs, rows, strict=True) if row.edits]
        renames = any(before != after for before, after in self.renamed.items())
        if renames and all(
            None not in pair and row.edits == (edits.DECLARATIONS,) for pair, row in differing
        ):
            return "renamed"
        old, new = _without_declarations(self._old), _without_declarations(self._new)
        if sorted([each.shape for each in old]) != sorted([each.shape for each in new]):
            return "changed"
        reshaped = any(
            edits.CALL_ON_ONE_LINE in row.edits or edits.CALL_ON_MANY_LINES in row.edits
            for _, row in differing
        )
        was, now = _register_types(self._old), _register_types(self._new)
        retyped = any(was[each] != now[each] for each in was.keys() & now.keys())
        if reshaped or retyped or not differing:
            return "changed"
        if all(map(self._only_registers_differ, old, new)):
            return "registers"
        old_keys, new_keys = self._order_keys(old, True), self._order_keys(new, False)
        directives = [Counter(each.directive for each in side) for side in (old, new)]
        moved = old_keys != new_keys and Counter(old_keys) == Counter(new_keys)
        is_code = self._new.language != "text"
        return "reordered" if moved and is_code and directives[0] == directives[1] else "changed"

    def rows(self, old_calls: set[int], new_calls: set[int]) -> Iterable[Row]:
        old, new = self._old.statements, self._new.statements
        dropped = {loose_shape(old[i]) for i, j in self.pairs if j is None and i is not None}
        moved = dropped & {
            loose_shape(new[j]) for i, j in self.pairs if i is None and j is not None
        }
        for facing, stretch in groupby(self.pairs, key=lambda pair: None not in pair):
            if not facing:
                yield from self._lone_rows(list(stretch), moved)
                continue
            for i, j in stretch:
                assert i is not None and j is not None
                row = self._facing_row(old[i], new[j])
                if (i in old_calls) != (j in new_calls):
                    layout = edits.CALL_ON_ONE_LINE if i in old_calls else edits.CALL_ON_MANY_LINES
                    row = row._replace(edits=(*row.edits, layout))
                yield row

    def _lone_rows(self, stretch: Sequence[Pair], moved: set[str]) -> Iterator[Row]:
        """The rows for neighbouring lines without partners, which make one edit together."""
        old = [self._old.statements[i] for i, _ in stretch if i is not None]
        new = [self._new.statements[j] for _, j in stretch if j is not None]
        code = [[each for each in side if not self._is_declaration(each)] for side in (old, new)]
        summary = ""
        if not any(loose_shape(each) in moved for side in code for each in side):
            summary = edits.stretch_edit(code[0], code[1], self.renamed)
        for index, each in enumerate(old + new):
            is_old = index < len(old)
            text = edits.with_directive(each, self._in_new_names(each) if is_old else each.text)
            edit = edits.DECLARATIONS if self._is_declaration(each) else summary
            yield _lone_row(text, is_old, edit)

    def _is_declaration(self, statement: Statement) -> bool:
        # A PTX function without declarations has an empty line in their place.
        return self._new.language == "ptx" and bool(edits.declared(statement) or not statement.text)

    def _facing_row(self, old: Statement, new: Statement) -> Row:
        same_names = old.names == new.names and self._moved_names.isdisjoint(old.names)
        if old is new and same_names:
            text = edits.with_directive(new, new.text)
            return Row(text, text)
        found: list[str] = []
        unique = False
        if old.directive != new.directive:
            names = map(quote, map(edits.directive_name, (old.directive, new.directive)))
            found.append(" became ".join(names))
        if old.shape != new.shape:
            if edits.declared(old) and edits.declared(old) == edits.declared(new):
                found.append(edits.DECLARATIONS)
            else:
                described = edits.shape_edits(old.shape, new.shape, old.opcode, new.opcode)
                unique = not described
                found += described or ["the line changed"]
        if len(old.names) != len(new.names):
            # Operands came or went; those that stay must still be the same ones.
            kept = [self.renamed.get(name, name) for name in old.names]
            fewer, more = sorted((kept, list(new.names)), key=len)
            remaining = iter(more)
            unique |= not all(name in remaining for name in fewer)
        elif not (same_names and old.spellings == new.spellings):
            unique |= self._name_edits(old, new, found)
        if not found:
            text = edits.with_directive(new, new.text)
            return Row(text, text)
        explicit = old.directive != new.directive and (new.directive != "NEXT" or len(found) == 1)
        old_text = edits.with_directive(old, self._in_new_names(old), explicit)
        return Row(old_text, edits.with_directive(new, new.text, explicit), tuple(found), unique)

    def _name_edits(self, old: Statement, new: Statement, found: list[str]) -> bool:
        """Add the edits to operands, and say whether they are more than words can tell."""
        wrong = []
        for one, other, was, now in zip(
            old.names, new.names, old.spellings, new.spellings, strict=True
        ):
            if not agree(one, other, self.renamed):
                wrong.append((one, other))
            elif was != now:
                if self._new.language == "ptx" and register_class(one) != register_class(other):
                    classes = quote(register_class(one)), quote(register_class(other))
                    found.append("{} registers became {}".format(*classes))
                elif self._rebound(one, other, was, now):
                    found.append(
                        f"a variable's pattern changed in {quote(edits.outline(new.shape))}"
                    )
        found[:] = dict.fromkeys(found)
        if not wrong:
            return False
        where = quote(new.opcode or edits.outline(new.shape))
        before = sorted(self.renamed.get(one, one) for one, _ in wrong)
        if len(wrong) > 1 and before == sorted(other for _, other in wrong):
            found.append(f"the operands of {where} were swapped")
        elif len(set(wrong)) == 1 and wrong[0][0][0] == wrong[0][1][0] in PHYSICAL + FIXED:
            one, other = (
                _whole_word(each, name) for each, name in zip((old, new), wrong[0], strict=True)
            )
            found.append(f"{quote(one)} became {quote(other)} in {where}")
            return False
        else:
            found.append(f"the operands of {where} changed")
        return True

    def _rebound(self, one: str, other: str, was: str, now: str) -> bool:
        """Whether a variable is defined otherwise. Its definition may move with its first use."""
        if binding(was) == binding(now):
            return False
        in_step = len(self._facing) == len(self.pairs)
        return in_step or self._old.bindings.get(one) != self._new.bindings.get(other)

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
        body, shared = (self._old, self._shared.old) if is_old else (self._new, self._shared.new)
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
            (each.shape, *(renamed.get(n, n) for n in each.names if n[0] == FIXED or n in shared))
            for each in statements
        ]

    def _in_new_names(self, statement: Statement) -> str:
        if self._moved_names.isdisjoint(statement.names):
            return statement.text
        spellings = []
        for name, spelling in zip(statement.names, statement.spellings, strict=True):
            image = self.renamed.get(name)
            if image is None and name in self._images:
                image = f"{name}'"  # Another value has taken this name.
            if image and self._old.language == "ptx" and register_class(name):
                spelling = re.sub(r"^r%[a-z]+", register_class(name), image)
            elif image:
                spelling = spelling.replace(name[1:], image[1:], 1)
            spellings.append(spelling)
        return statement.respelled(spellings)


def _lone_row(text: str, is_old: bool, edit: str) -> Row:
    old, new = (text, None) if is_old else (None, text)
    return Row(old, new, (edit or "the lines changed",), unique=not edit)


def _whole_word(statement: Statement, name: str) -> str:
    """A register with the letters that its shape keeps, such as the `x` of `x0`."""
    lead = statement.shape.split("\n")[statement.names.index(name)]
    return re.sub(r".*[^%a-z]", "", f" {lead}") + name[1:]


def _whole_statements(
    assertions: Sequence[Assertion], language: Syntax
) -> tuple[list[Assertion], set[int]]:
    """Join a signature or a PTX call that spans lines. Also gives where such calls are."""
    lines: list[Assertion] = []
    calls = set()
    for directive, text in assertions:
        last_directive, last = lines[-1] if lines else ("", "")
        if directive == "SAME" and last_directive == "LABEL" and last.startswith("define "):
            joint = "" if last.endswith("(") or text.startswith("(") else " "
        elif directive == "NEXT" and language == "ptx" and _OPEN_CALL.match(last):
            joint = "" if last.endswith("(") or text.startswith((")", ",")) else " "
            calls.add(len(lines) - 1)
        else:
            lines.append((directive, text))
            continue
        lines[-1] = (last_directive, last + joint + text)
    return lines, calls


def _without_declarations(body: Asserted) -> Sequence[Statement]:
    if body.language != "ptx":
        return body.statements
    return [each for each in body.statements if not edits.declared(each)]


def _register_types(body: Asserted) -> dict[str, str]:
    """The type that a PTX function declares for each class of registers."""
    declarations = map(edits.declared, body.statements if body.language == "ptx" else ())
    return {each.split()[2]: each.split()[1] for each in declarations if each}


def _opcodes(statements: Iterable[Statement]) -> Counter[str]:
    return Counter([each.opcode for each in statements if each.opcode])
