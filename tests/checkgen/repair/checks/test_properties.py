"""Random functions, with the checks that an author might have written for them."""

from hypothesis import given, settings
from hypothesis import strategies as st

STATEMENTS = (
    "{new} = add i32 {old}, {number}",
    "{new} = shl i32 {old}, {number}",
    "{new} = load i32, ptr @g{number}, align 4",
    "{new} = getelementptr inbounds i8, ptr {old}, i64 {number}",
    "{new} = select i1 %c, i32 {old}, i32 {number}",
)
CHANGES = (("add", "add nsw"), ("align 4", "align 8"), ("inbounds", "inbounds nuw"), ("i32", "i16"))
ATOMICS = (
    ("%x = atomicrmw add ptr %p, i32 1 seq_cst, align 4", "%x = add i32 %p, 1"),
    ("%x = load atomic i32, ptr %p acquire, align 4", "%x = load i32, ptr %p, align 4"),
    (
        "store atomic i32 1, ptr %p seq_cst, align 4",
        "store atomic i32 1, ptr %p monotonic, align 4",
    ),
    ('fence syncscope("agent") release', 'fence syncscope("wavefront") release'),
    ("fence seq_cst", None),
)


@st.composite
def functions(draw):
    """Lines of output, and for each the check on it, or None."""
    output, checks = ["define void @f(i32 %v0) {"], ["; CHECK-LABEL: @f("]
    captured = set()
    for index in range(1, draw(st.integers(2, 9))):
        template, old = draw(st.sampled_from(STATEMENTS)), draw(st.integers(0, index - 1))
        output.append(template.format(new=f"%v{index}", old=f"%v{old}", number=index))
        suffix = draw(st.sampled_from([None, "", "-DAG", *["-NEXT"] * 3 * bool(checks[-1])]))
        if suffix == "-NEXT" and "-DAG" in checks[-1]:
            suffix = ""
        used = f"[[V{old}]]" if old in captured else "{{%.*}}"
        pattern = template.format(new=f"[[V{index}:%.*]]", old=used, number=index)
        checks.append(None if suffix is None else f"; CHECK{suffix}: {pattern}")
        captured |= {index} if checks[-1] else set()
    return [*output, "ret void"], [*checks, "; CHECK: ret void"]


def text(lines):
    return "".join(f"{line}\n" for line in lines if line)


@settings(max_examples=60)
@given(function=functions())
def test_a_passing_test_is_untouched(mend, function):
    output, checks = function
    outcome = mend(text(checks), text(output))
    assert outcome.passes
    assert not outcome.proposal.edits and not outcome.proposal.obstacles


@settings(max_examples=60)
@given(function=functions(), change=st.sampled_from(CHANGES))
def test_a_change_everywhere_is_mended_as_with_sed(mend, function, change):
    output, checks = function
    outcome = mend(text(checks), text(output).replace(*change))
    assert outcome.is_mended
    assert outcome.checks == text(checks).replace(*change)


@settings(max_examples=80)
@given(function=functions(), change=st.sampled_from(CHANGES), data=st.data())
def test_mending_twice_changes_nothing(mend, function, change, data):
    output, checks = function
    output = [each.replace(*change) if data.draw(st.booleans()) else each for each in output]
    places = st.integers(1, len(output) - 2)
    moved = output.pop(data.draw(places))
    output.insert(data.draw(places), data.draw(st.sampled_from([moved, "call void @llvm.new()"])))
    once = mend(text(checks), text(output))
    assert once.passes or once.proposal.obstacles
    if once.passes:
        assert not mend(once.checks, text(output)).proposal.edits


@settings(max_examples=80)
@given(function=functions(), atomic=st.sampled_from(ATOMICS), data=st.data())
def test_a_lost_atomic_is_never_mended_unasked(mend, function, atomic, data):
    output, checks = function
    at = data.draw(st.integers(1, len(output) - 1))
    may_chain = checks[at - 1] and "-DAG" not in checks[at - 1]
    suffix = data.draw(st.sampled_from(["", "-NEXT"] if may_chain else [""]))
    checks.insert(at, f"; CHECK{suffix}: {atomic[0]}")
    output.insert(at, atomic[1])
    change = data.draw(st.sampled_from([*CHANGES[1:], ("", "")]))
    assert not mend(text(checks), text(output).replace(*change)).is_mended


@settings(max_examples=80)
@given(function=functions(), change=st.sampled_from(CHANGES), data=st.data())
def test_a_violated_negative_check_is_never_mended(mend, function, change, data):
    output, checks = function
    at = data.draw(st.integers(1, len(output) - 1))
    checks.insert(at, "; CHECK-NOT: call void @slow")
    output.insert(at, "call void @slow()")
    outcome = mend(text(checks), text(output).replace(*change))
    assert any("forbidden" in each.cause for each in outcome.errors)
    assert "; CHECK-NOT: call void @slow\n" in outcome.checks
