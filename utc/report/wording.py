"""The sentences for flags and rewrites. Backticks mark the test's own text; see `quote`."""

from collections import Counter
from collections.abc import Sequence

from checkgen.behaviour import wording as behaviour
from checkgen.review.causes import in_opcodes
from checkgen.review.direction import direction_of, words_changed
from checkgen.review.flags import Direction, Flag
from checkgen.review.rewrites import Rewrite
from checkgen.words import counted, quote
from utc.report.atomics import shortfall_detail, tally_text

_LOWERINGS = {
    "native": "a native atomic",
    "cas-loop": "a CAS loop",
    "mixed": "native atomics with a CAS loop",
    "libcall": "a library call",
    "non-atomic": "non-atomic code",
}
_DIRECTIONS: dict[Direction, str] = {
    "": "",
    "weaker": "; weaker than the IR asks",
    "still weaker": "; still weaker than the IR asks",
    "cured": "; now as the IR asks",
    "enough": "; still as strong as the IR asks",
    "stronger": "; stronger than the IR asks",
    "weakened": "; weaker than before",
    "strengthened": "; stronger than before",
}
_MOST_CALLEES = 3
_LONGEST_TITLE = 100


def flag_text(flag: Flag) -> str:
    return f"{flag.name}: {flag_detail(flag)}"


def flag_detail(flag: Flag) -> str:
    detail = _detail(flag) + _DIRECTIONS[direction_of(flag)]
    return f"{detail} (the old checks skip lines)" if flag.old_skips_lines else detail


def flag_summary(flags: Sequence[Flag]) -> str:
    """For flags with one cause."""
    first = flags[0]
    if len(set(flags)) == 1:
        return flag_detail(first)
    if first.sort == "replaced" and first.old and first.new:
        gone, come = words_changed(first.old, first.new)
        general = _replacement(first._replace(old=tuple(gone), new=tuple(come)))
        example = _replacement(first._replace(old=first.old[:1], new=first.new[:1]))
        return f"{general}, as where {example}{_DIRECTIONS[direction_of(first)]}"
    return f"{flag_detail(first)}, and the like"


def _detail(flag: Flag) -> str:
    subject, numbers = quote(flag.subject), f"from {flag.before} to {flag.after}"
    match flag.sort:
        case "wrong":
            assert flag.verdict
            return behaviour.detail(flag.verdict)
        case "replaced":
            return _replacement(flag)
        case "replaced-in-loop":
            return f"in a CAS loop, {_replacement(flag)}"
        case "diagnostic":
            old, new = (
                "".join(quote(text, _LONGEST_TITLE) for text in own) for own in (flag.old, flag.new)
            )
            return (
                f"{old} became {new}"
                if old and new
                else f"{old} is gone"
                if old
                else f"{new} is new"
            )
        case "torn":
            return f"an atomic access may be split or resized: {_replacement(flag)}"
        case "fed-otherwise":
            return f"what feeds an atomic or ends its loop changed, at {subject}"
        case "lowering":
            return " became ".join(_LOWERINGS[kind] for kind in (*flag.old, *flag.new))
        case "widths":
            return " became ".join(map(tally_text, flag.tallies))
        case "cas-loops":
            return f"CAS loops went {numbers}"
        case "libcalls":
            return f"library calls went {numbers}"
        case "atomics":
            return f"atomic instructions went {numbers}"
        case "discarded-load":
            return f"{subject} loads into the zero register, and so no longer acquires"
        case "shortfall":
            assert flag.shortfall
            return shortfall_detail(flag.shortfall)
        case "overtakes":
            loss = f"no longer waits for {quote(flag.old[0])}" if flag.old else "lost a wait"
            return f"{subject} {loss}"
        case "wait-before":
            return f"the wait before {subject} is weaker or gone"
        case "wait-after":
            return f"the wait after {subject} is weaker or gone"
        case "volatile":
            return f"volatile accesses went {numbers}"
        case "crossed":
            moved = first_of([quote(opcode) for opcode in flag.new], 1)
            return f"{moved} moved across {subject if flag.subject else 'a fence'}"
        case "spills":
            return f"spills rose {numbers}"
        case "frame":
            size = counted(flag.after, "byte")
            return f"the frame in local memory grew from {flag.before} to {size}"
        case "calls":
            callees = [quote(name) if name else "a register" for name in dict.fromkeys(flag.new)]
            return f"{counted(len(flag.new), 'new call')}, to {first_of(callees, _MOST_CALLEES)}"
        case "lost-calls" | "lost-stores" | "lost-diagnostics":
            noun = flag.sort.removeprefix("lost-").removesuffix("s")
            return f"{counted(flag.before, noun)} vanished"
        case "gutted":
            return f"the checks went {numbers}"
        case "no-value":
            where = f" in {subject}" if flag.subject not in ("", *flag.new) else ""
            return f"a value became {quote(flag.new[0])}{where}"
        case "resource":
            return f"{subject} went {numbers}"
        case "unchecked":
            return f"no longer checked by the {_run_lines(flag)}"
        case "label-only":
            return f"only the label is still checked by the {_run_lines(flag)}"
        case "run-removed":
            return f"no longer checked by the removed {_run_lines(flag)}"
        case "not-removed":
            return f"{quote('CHECK-NOT: ' + flag.subject)} is gone"
        case "wildcard":
            return f"{subject} stands where text was checked"
        case "skipped-lines":
            return f"the checks skip {counted(flag.after, 'line')} that they had"
        case "unchecked-block":
            return "a block that is jumped to is not checked"
        case "deleted":
            return "a check outside a -NEXT chain would be deleted"
        case "chain-cut":
            return "a -NEXT check would be deleted, and no check shows what follows"
        case "left-chain":
            return "a check would leave its -NEXT chain"
        case "passed-not":
            return "a check would move past a -NOT"
        case "other-opcode":
            return f"{_replacement(flag)}, and nothing shows that it is the same instruction"
        case "other-instance":
            other = f"another {subject}" if flag.subject else "another line"
            return f"{_replacement(flag)}, so this may be {other}"
        case "other-message":
            return "few of the message's words are left, so this may be another complaint"
        case "widened":
            return f"the check would take in {subject}, which its author left out"
        case "other-function":
            return f"a check of {quote(flag.old[0])} would match in {quote(flag.new[0])}"
        case "moved-effect":
            return f"checks would change places around a {subject}, as they must if one is gone"
        case "moved-vague":
            return f"{subject} would move, but it matches several lines"
        case "other-block":
            return f"a check would end up on the other side of the label {subject}"
        case "cut-token":
            return f"{subject} is only part of a word in the output"
        case "cut-operand":
            return f"the operand that was {subject} would no longer be checked whole"
        case "less-said":
            return f"{_replacement(flag)}, which says less"
        case "dead-not":
            return f"{quote('CHECK-NOT: ' + flag.subject)} may never match again"
        case "dead-implicit-not":
            return f"{quote('--implicit-check-not=' + flag.subject)} may never match again"
        case "input":
            lines = dict(flag.counts)
            removed = counted(lines["removed"], "line")
            return f"the test's input changed: {removed} removed, {lines['added']:,} added"
        case "function-input":
            return "the function's input changed"
        case "run-lines":
            return _run_line_changes(flag)
        case "own-run-line":
            return "its RUN line was edited"
        case "disabled":
            return f"{subject} keeps the test from failing"
        case "gated":
            return f"the test has a new {subject}"
        case "status-ignored":
            return f"with {subject}, FileCheck cannot fail the test"
        case "never-runs":
            return f"a RUN line is under {subject}, and never runs"
        case "conditional":
            return f"a RUN line now runs only under {subject}"
        case "tool-dropped":
            return f"a RUN line no longer runs {subject}"
        case "option-lost":
            return f"FileCheck lost {subject}"
        case "option-gained":
            return f"FileCheck gained {subject}"


def _replacement(flag: Flag) -> str:
    gone, come = _with_counts(flag.old), _with_counts(flag.new)
    if gone and come:
        return f"{gone} became {come}"
    if gone or come:
        return f"{gone} removed" if gone else f"{come} added"
    return "the same ones, in other places"


def _with_counts(texts: Sequence[str]) -> str:
    return ", ".join(
        f"{quote(text)} ({count} times)" if count > 1 else quote(text)
        for text, count in Counter(texts).items()
    )


def _run_lines(flag: Flag) -> str:
    noun = "RUN lines" if len(flag.run_lines) > 1 else "RUN line"
    return f"{noun} at {', '.join(map(str, flag.run_lines))}"


def _run_line_changes(flag: Flag) -> str:
    parts = [
        "RUN lines name other prefixes"
        if verb == "reprefixed"
        else f"{counted(count, 'RUN line')} {verb}"
        for verb, count in flag.counts
        if count
    ]
    return ", ".join(parts) or "RUN lines or other lit directives changed"


def first_of(phrases: Sequence[str], most: int) -> str:
    rest = f" and {len(phrases) - most:,} more" if len(phrases) > most else ""
    return ", ".join(phrases[:most]) + rest


def rewrite_title(rewrite: Rewrite) -> str:
    """For a heading: a long rewrite is told by its opcodes."""
    text = rewrite_text(rewrite)
    return text if len(text) <= _LONGEST_TITLE else rewrite_text(in_opcodes(rewrite))


def rewrite_text(rewrite: Rewrite) -> str:
    old, new, where = _quoted(rewrite.old), _quoted(rewrite.new), quote(rewrite.opcode)
    match rewrite.kind:
        case "opcode" | "directive" | "lines":
            if old and new:
                return f"{old} became {new}"
            return f"{old} was removed" if old else f"{new} was added"
        case "text":
            if old and new:
                change, preposition = f"{old} became {new}", "in"
            elif old:
                change, preposition = f"{old} was dropped", "from"
            elif new:
                change, preposition = f"{new} was added", "to"
            else:
                change, preposition = "the spacing changed", "in"
            return f"{change} {preposition} {where}" if rewrite.opcode else change
        case "message" | "setup":
            where = "a message" if rewrite.kind == "message" else "RUN lines or input"
            if old and new:
                return f"{old} became {new} in {where}"
            return f"{old} was dropped from {where}" if old else f"{new} was added to {where}"
        case "register-class":
            return f"{old} registers became {new}"
        case "argument":
            return f"an input that came in {old} now comes in {new}"
        case "commuted":
            return f"operands traded places, to the same effect, in {where}"
        case "swapped":
            return f"the operands of {where} were swapped"
        case "operands":
            return f"the operands of {where} changed"
        case "variable-pattern":
            return f"a variable's pattern changed in {where}"
        case "declarations":
            return "the `.reg` declarations changed with the registers in use"
        case "call-joined":
            return "a call is printed on one line"
        case "call-split":
            return "a call is printed on several lines"
        case "hidden-order":
            return "accesses whose offsets the checks hide are in another order"
        case "moved":
            return "checks changed places"
        case "prefix":
            return "RUN lines that shared a check now differ"
        case "line-offset":
            return "an `@LINE` offset followed its line"
        case "other":
            return "the lines changed"


def _quoted(texts: Sequence[str]) -> str:
    return " ".join(quote(text, len(text)) if text else "an empty line" for text in texts)
