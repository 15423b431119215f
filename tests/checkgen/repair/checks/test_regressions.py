"""Plant a regression in a real compiler's output, on a line that a check matches."""

import re
import subprocess
from functools import cache

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

SOURCE = """
void lock(int *), unlock(int *), report(int *, int);
int next(int *);
int total, misses;
void transfer(int *from, int *to, int amount) {
  lock(from); lock(to);
  from[1] -= amount; to[2] += amount;
  unlock(to); unlock(from);
  total = amount;
}
int drain(int *queue, int *out) {
  int first = next(queue), second = next(queue);
  out[0] = first;
  report(queue, second);
  if (first < second) { misses = first; report(out, 7); }
  out[5] = second;
  return first * second;
}
"""
COMMANDS = (
    "-O0 -emit-llvm --target=x86_64",
    "-O2 -emit-llvm --target=x86_64",
    "-O2 --target=aarch64",
    "-O2 --target=riscv64",
    "-O2 --target=nvptx64 -march=sm_70",
    "-O2 --target=x86_64",
)
WORK = re.compile(
    r"(?:%\S+ = )?(?:tail )?(?:call|store|bl|st\.(?!param))\S*\s|callq|s[tw]r?\s(?!.*sp)"
    r"|movl\s+%\w+, .*\(%r(?!sp)"
)
RESULT = re.compile(r"((?:ret|store) i32 )%\w+")


@pytest.fixture(scope="module")
def compiled(tools):
    @cache
    def lines(options):
        argv = [tools.require("clang"), "-S", "-xc", "-", "-o", "-", *options.split()]
        text = subprocess.run(argv, input=SOURCE, capture_output=True, text=True, check=True).stdout
        return [" ".join(line.split()) for line in text.splitlines()]

    return lines


def pattern_for(line, draw):
    """As people write them: whole, with the numbers left open, or only the start."""
    line = re.sub(r", (?:align|!).*| #\d+$| (?:#|//|;) .*", "", line)
    open_numbers = re.sub(r"(%[a-z]*)\d+", r"\1{{[0-9]+}}", line)
    start = re.sub(r"^%\S+ = |(?<=\().*", "", open_numbers)
    return draw(st.sampled_from([line, open_numbers, start]))


def checks_for(output, victim, draw):
    checks, previous = [], None
    for row, line in enumerate(output):
        is_code = re.match(r"[%a-z]", line) and not re.search(
            r"[\"{\[]\[|^attr|^target|^source", line
        )
        if row == victim or (is_code and abs(row - victim) < 12 and draw(st.integers(0, 3))):
            suffix = draw(st.sampled_from(["", "-NEXT", "-NEXT"])) if previous == row - 1 else ""
            checks.append(f"; CHECK{suffix}: {pattern_for(line, draw)}\n")
            previous = row
    return "".join(checks)


@settings(max_examples=150)
@given(options=st.sampled_from(COMMANDS), data=st.data())
def test_no_planted_regression_is_mended_unasked(mend, compiled, options, data):
    output = compiled(options)
    victim = data.draw(
        st.sampled_from(
            [row for row, line in enumerate(output) if WORK.match(line) or RESULT.match(line)]
        )
    )
    checks = checks_for(output, victim, data.draw)
    broken, line = list(output), output[victim]
    is_poisoned = RESULT.match(line) and (not WORK.match(line) or data.draw(st.booleans()))
    broken[victim : victim + 1] = [RESULT.sub(r"\1poison", line)] if is_poisoned else []
    tool = (
        "opt -S" if "emit-llvm" in options else f"llc -mtriple={options.split('=')[1].split()[0]}"
    )
    before = mend(checks, "\n".join(output), tool=tool)
    assume(before.passes and not before.proposal.edits)
    after = mend(checks, "\n".join(broken), tool=tool)
    assume(after.proposal.edits or not after.passes)  # The old checks must have caught it.
    assert not after.is_mended, after.checks
