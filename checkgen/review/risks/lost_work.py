"""What the old checks showed the compiler to do, and the new ones do not."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from checkgen.align import Pair
from checkgen.code.effects import effect_in
from checkgen.code.tokens import Token, differences, opcode_at, opcode_of, tokens_of
from checkgen.filecheck.pattern import Pattern
from checkgen.review.flags import Flag, Sort
from checkgen.review.names.renaming import Asserted
from checkgen.review.risks.finding import Finding

_FEWEST_LOST_LINES = 8
"""Below this, to lose most of a function's lines is an ordinary fold."""
_PACKING = ("extractvalue", "insertvalue")
"""These come and go with a type, and do no work."""
_DIAGNOSTIC = re.compile(r"\b(?:error|warning|note|remark)\b[^ :]*:|^--- !\w+")
_ON_THE_STACK = re.compile(
    r"\b(?:[rew]?sp|[re]bp|fp|x29|off)\b|%SPL?\b|\((?:1|s0)\)|%stack\.|Spill|^scratch_"
)
_INTRINSIC_WITHOUT_WORK = re.compile(
    r"= .*@llvm\.|@llvm\.(?:lifetime|dbg|assume|experimental\.noalias|invariant|stackrestore)"
)
_NO_VALUE = ("poison", "undef", "ub.poison", "llvm.mlir.poison", "llvm.mlir.undef", "unreachable")
_RESOURCE = re.compile(
    r"(?i)([\w.]*(?:scratch_?size|num_?[asv]gprs?|[asv]gpr_(?:spill_)?count|next_free_[sv]gpr"
    r"|segment_(?:fixed|byte)_size|segment_size|lds_?(?:byte_?)?size|stack_?(?:frame_?)?size"
    r"|[sv]gprs?(?: spill)?|[sv]gprblocks|occupancy))(?: \[[^]]*\])?[:=, ]+(\d{1,18})\b"
)


def lost_work(old: Asserted, new: Asserted, pairs: Sequence[Pair]) -> Iterator[Finding]:
    gone, come = _only_in(old, new), _only_in(new, old)
    if not gone:
        return
    yield from _fewer("lost-calls", _call, gone, come)
    yield from _fewer("lost-diagnostics", _diagnostic, gone, come)
    yield from _fewer("lost-stores", _store, gone, come)
    before, after = (
        sum(statement.opcode not in _PACKING for statement in body.statements)
        for body in (old, new)
    )
    if before - after >= _FEWEST_LOST_LINES and 2 * after < before:
        yield Finding(Flag("lost-work", "gutted", before=before, after=after), (), ())
    for i, j in pairs:
        if i is not None and j in come:
            lost = _lost_values(old.statements[i].text, come[j])
            yield from (Finding(flag, [i], [j]) for flag in lost)
    yield from _resources(gone, come)


def _only_in(body: Asserted, other: Asserted) -> dict[int, str]:
    """The statements, by row, whose shape the other version has less often."""
    surplus = Counter(s.shape for s in body.statements) - Counter(s.shape for s in other.statements)
    found = {}
    for row, statement in enumerate(body.statements if surplus else ()):
        if surplus[statement.shape] > 0 and not statement.directive.startswith("NOT"):
            surplus[statement.shape] -= 1
            found[row] = statement.text
    return found


def _fewer(
    sort: Sort, kind_of: Callable[[str], str], gone: dict[int, str], come: dict[int, str]
) -> Iterator[Finding]:
    was = {row: kind for row, text in gone.items() if (kind := kind_of(text))}
    now = [kind for text in come.values() if (kind := kind_of(text))] if was else []
    # Several stores may have become one of another width.
    if len(was) > len(now) and set(now) <= set(was.values()):
        yield Finding(Flag("lost-work", sort, before=len(was) - len(now)), list(was), ())


def _call(text: str) -> str:
    is_call = effect_in(_tokens(text)) == "call" and not _INTRINSIC_WITHOUT_WORK.search(text)
    return "call" if is_call else ""


def _diagnostic(text: str) -> str:
    return "diagnostic" if _DIAGNOSTIC.search(text) else ""


def _store(text: str) -> str:
    """Its opcode, and its type if the language names one."""
    tokens = _tokens(text)
    if effect_in(tokens) != "store" or _ON_THE_STACK.search(text):
        return ""
    at = opcode_at(tokens) or 0
    width = tokens[at + 1 : at + 3] if tokens[at].text == "store" else ()
    return " ".join(token.text for token in (tokens[at], *width) if token.sort in ("word", "mark"))


def _lost_values(old: str, new: str) -> Iterator[Flag]:
    if not any(word in new for word in _NO_VALUE):
        return
    before, after = _tokens(old), _tokens(new)
    if _count_no_values(after) <= _count_no_values(before):
        return
    for _, gone, come in differences(before, after):
        # A lane that nothing reads is poison as a matter of course.
        is_lane = opcode_of(after) in ("shufflevector", "insertelement", "insertvalue")
        if gone and _count_no_values(come) > _count_no_values(gone) and not is_lane:
            word = next(token.text for token in come if token.text in _NO_VALUE)
            yield Flag("lost-work", "no-value", opcode_of(after), new=(word,))


def _count_no_values(tokens: Sequence[Token]) -> int:
    return sum(token.text in _NO_VALUE for token in tokens)


def _resources(gone: dict[int, str], come: dict[int, str]) -> Iterator[Finding]:
    before, after = (
        [(row, found[1], int(found[2])) for row, text in side.items() if (found := _pinned(text))]
        for side in (gone, come)
    )
    for name in dict.fromkeys(name for _, name, _ in before):
        was, now = ([(row, n) for row, key, n in side if key == name] for side in (before, after))
        for (i, old), (j, new) in zip(was, now, strict=False):
            if (new < old) if "occupancy" in name.lower() else (new > old):
                yield Finding(
                    Flag("more-resources", "resource", name, before=old, after=new), [i], [j]
                )


def _pinned(text: str) -> re.Match[str] | None:
    return _RESOURCE.search(text) if text[-1:].isdigit() or "{{" in text else None


def _tokens(text: str) -> Sequence[Token]:
    return tokens_of(Pattern.parse(text))
