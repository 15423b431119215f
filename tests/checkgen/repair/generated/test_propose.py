"""Any choice of a regeneration's edits changes exactly the functions chosen."""

from hypothesis import given
from hypothesis import strategies as st

from checkgen.repair.generated.propose import propose_edits
from checkgen.testfile.file import TestFile

NAMES = "fgh"
bodies = st.lists(st.sampled_from(["add", "sub", "ret"]), max_size=3)
versions = st.fixed_dictionaries({(name, prefix): bodies for name in NAMES for prefix in "AB"})


def written(checks, appended):
    def block(name, prefix):
        body = [f"; {prefix}-NEXT: {line}" for line in checks[name, prefix]]
        return [f"; {prefix}-LABEL: @{name}(", *body, ";"] if body else []

    lines = []
    for name in NAMES:
        inside = [] if appended else block(name, "A") + block(name, "B")
        lines += [f"define void @{name}() {{", *inside, "  ret void", "}"]
    lines += [line for prefix in "AB" * appended for name in NAMES for line in block(name, prefix)]
    return TestFile("\n".join([*lines, ""]), ".ll")


def checks_of(test, name):
    return sorted(check.directive[1:] for check in test.checks("AB") if check.function == name)


@given(versions, versions, st.booleans(), st.booleans(), st.sets(st.sampled_from(NAMES)))
def test_any_choice_of_functions(before, after, was_appended, is_appended, accepted):
    old, new = written(before, was_appended), written(after, is_appended)
    edits = propose_edits(old, new, {"A", "B"})
    assert old.edited(edits).text == new.text
    chosen = old.edited(edit for edit in edits if edit.function in accepted)
    for name in NAMES:
        assert checks_of(chosen, name) == checks_of(new if name in accepted else old, name)
