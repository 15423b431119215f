"""`--diff` prints a patch that applies."""

import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from checkgen.testfile.patch import patch

TEXTS = st.lists(st.sampled_from(["a\n", "b\n", "c\r\n", "\n", "d\f\n", "e"]), max_size=30).map(
    "".join
)


@settings(max_examples=60)
@given(TEXTS, TEXTS)
def test_git_applies_it(tmp_path, before, after):
    (tmp_path / "t.ll").write_bytes(before.encode())
    diff = patch("t.ll", before, after)
    assert bool(diff) == (before != after)
    if diff:
        subprocess.run(["git", "apply", "-p0"], input=diff.encode(), cwd=tmp_path, check=True)
    assert (tmp_path / "t.ll").read_bytes() == after.encode()
