"""A whole check file matches where real FileCheck matches it."""

import random
import re
import subprocess

import pytest

from checkgen.filecheck.directives import parse_directives
from checkgen.filecheck.matcher import match_file
from checkgen.filecheck.matching import Input
from checkgen.testfile.runs import Stage, filecheck_options

WORDS = ["a", "a", "ab", "b", "A", "7", "007", "12", "a  b", "\n", "\n", "\n\n"]
PLAIN = [
    "a",
    "b",
    "ab",
    "a b",
    "{{a|ab}}",
    "{{a?(ab)?}}",
    "a{{$}}",
    "{{^}}a",
    "{{.*}}",
    "{{[^a]+}}",
]
PLAIN += ["a{{[[:space:]]+}}b", "{{a$|ab|a b}}"]
VARIABLES = ["[[V:a|ab]]", "[[V:a|ab]]{{.*}}", "[[V]]", "[[#N:]]", "[[#%.3u,N:]]", "[[#N+5]]"]
VARIABLES += [
    "[[#div(-15,2)+14]]",
    "[[V:a?(ab)?]]{{.*}}",
    "[[V:[ab]+]] [[V]]",
    "[[V:(a|b)*]]{{b? }}",
]
SUFFIXES = ["", "", "-NEXT", "-SAME", "-NOT", "-DAG", "-DAG", "-LABEL", "-COUNT-2", "-EMPTY"]
OPTIONS = ["--match-full-lines", "--strict-whitespace", "--ignore-case", "--enable-var-scope"]
OPTIONS += ["--allow-deprecated-dag-overlap", "--implicit-check-not=12", "--comment-prefixes=OFF"]


def random_checks(rng):
    lines = [f"CHECK: {rng.choice(PLAIN)}"]
    for suffix in rng.choices(SUFFIXES, k=rng.randint(1, 4)):
        patterns = {"-EMPTY": [""], "-LABEL": PLAIN}.get(suffix, PLAIN + VARIABLES)
        pattern = rng.choice(patterns)
        if suffix == "-NOT" and re.search(r"[VN]:", pattern):
            pattern = "b"
        comment = rng.choice([""] * 10 + ["COM: ", "OFF: "])
        lines.append(f"{comment}CHECK{suffix}:{pattern and ' '}{pattern}")
    return "\n".join(lines) + "\n"


def model(checks, text, *flags):
    options = filecheck_options(Stage(("FileCheck", *flags)))
    output = Input(text, options)
    return match_file(parse_directives(checks, ["CHECK"], options), output), output


@pytest.mark.parametrize("seed", range(4))
def test_filecheck_gives_the_same_verdict_and_places(tools, tmp_path, seed):
    rng = random.Random(seed)
    for _ in range(50):
        checks = random_checks(rng)
        text = "".join(word + rng.choice(["", " ", "\n"]) for word in rng.choices(WORDS, k=30))
        flags = ["-DV=b", "-D#N=7", *(flag for flag in OPTIONS if rng.random() < 0.15)]
        (tmp_path / "checks").write_text(checks)
        argv = [tools.require("FileCheck"), tmp_path / "checks", "-v", "--dump-input=never", *flags]
        done = subprocess.run(argv, input=text, text=True, capture_output=True)
        if "format different from previous" in done.stderr:
            continue
        matched, output = model(checks, text, *flags)
        case = (checks, text, flags)
        assert bool(matched.mismatches) == bool(done.returncode), case
        if not done.returncode:
            found = r"checks:(\d+):\d+: remark: .*\n.*\n.*\n<stdin>:(\d+):(\d+): note: found here"
            places = [tuple(map(int, place)) for place in re.findall(found, done.stderr)]
            # A label is found once to end its block, and again after the block's checks.
            labels = {n for n, line in enumerate(checks.split("\n"), 1) if "-LABEL" in line}
            theirs = {place for place in places if place[0] not in labels}
            theirs.update({place[0]: place for place in places if place[0] in labels}.values())
            ours = {
                (directive.line, row + 1, hit.start - output.starts[row] + 1)
                for directive, row, hit in matched.matches
            }
            assert ours == theirs, case


def test_a_not_guards_the_text_between_its_neighbours():
    matched, output = model("CHECK: [[V:a]]\nCHECK-NOT: [[V]]\nCHECK: c\n", "a b c")
    [guard] = matched.guards
    assert (output.text[guard.start : guard.end], guard.values) == (" b ", {"V": "a"})


def test_each_block_has_its_own_mismatch():
    checks = "CHECK-LABEL: f\nCHECK-NEXT: x\nCHECK-LABEL: g\nCHECK: [[U]]\n"
    matched, _ = model(checks, "f\n\nx\ng\n")
    causes = [(mismatch.directive.line, mismatch.cause) for mismatch in matched.mismatches]
    assert causes == [(2, "wrong line"), (4, "undefined variable")]


@pytest.mark.parametrize(
    ("pattern", "text", "value"),
    [
        ("[[V:a?(ab)?]]{{.*}}", "abc", "ab"),
        ("{{a|ab}}[[V:.*]]", "abc", "c"),
        ("[[V:r[0-9]+]], [[V]]", "r1, r2, r22, r3", "r2"),
        ("[[V:a[[:space:]]*b|c]]", "a" + "\n" * 5000 + "b c", "a" + "\n" * 5000 + "b"),
    ],
    ids=["longest", "after-the-longest", "repeated", "far-end"],
)
def test_a_variable_has_posixs_value(pattern, text, value):
    matched, _ = model(f"CHECK: {pattern}\n", text)
    assert [match.hit.defined for match in matched.matches] == [(("V", value),)]


@pytest.mark.parametrize("regex", ["(a*)*b", "(a|aa)+b", "[a-z]+[0-9]", ".*a.*a.*a.*a[0-9]"])
def test_what_backtracking_would_never_finish(regex):
    matched, _ = model(f"CHECK: x{{{{{regex}}}}}\n", "x" + "a" * 20_000 + "-b")
    assert [mismatch.cause for mismatch in matched.mismatches] == ["not found"]


@pytest.mark.parametrize("regex", ["(a", "a)", "*a", "[a", "[z-a]", "a{2,1}", "a{256}"])
def test_a_malformed_expression_matches_nothing(regex):
    matched, _ = model(f"CHECK: {{{{{regex}()}}}}\n", "(a) *a [a " + "a" * 300)
    assert matched.mismatches
