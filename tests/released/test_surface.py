"""What is released stays. Anything may be added to it."""

import pytest

from tests.released import surface
from utc import api
from utc.review import review

RESULTS = surface.pinned("results")


def lost(released, current):
    return sorted(set(released) - set(current))


def test_commands_and_flags():
    assert lost(surface.pinned("commands"), surface.command_facts()) == []


def test_python_names_signatures_and_fields():
    assert lost(surface.pinned("python"), surface.python_facts()) == []


@pytest.mark.parametrize("call", RESULTS)
def test_exit_status_and_json(call, tmp_path, llvm_bin):
    assert lost(RESULTS[call], surface.call_facts(call, tmp_path, llvm_bin)) == []


def test_the_python_calls_give_what_they_declare(llvm_bin, capfd):
    calls = surface.FIXTURES / "calls"
    tests = [calls / "bare.ll", calls / "current.ll", calls / "broken.ll"]
    stale, current, broken = api.update(tests, diff=True, llvm_bin=llvm_bin, jobs=1)
    assert (stale.status, current.status, broken.status) == ("stale", "unchanged", "failed")
    assert "+; CHECK-LABEL: same:" in stale.diff
    assert broken.messages[0].render("broken.ll").startswith("broken.ll:1: error: ")
    with pytest.raises(api.Problem):
        api.update(tests, kind="no-such-kind")

    audit = api.audit([calls / "hole.ll", calls / "missing.ll"])
    assert [(hole.function, hole.run_line) for hole in audit.holes] == [("same", 1), ("same", 2)]
    assert [type(error) for error in audit.errors] == [api.Problem]

    result = review(before=calls / "review/before", after=calls / "review/after")
    assert isinstance(result, api.Review)
    assert [file.path for file in result.files] == ["counter.ll", "run-line.ll", "unread.ll"]
    assert capfd.readouterr() == ("", "")
