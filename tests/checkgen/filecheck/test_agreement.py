"""Directives and patterns are read as real FileCheck reads them."""

import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checkgen.filecheck.directives import parse_directives
from checkgen.filecheck.pattern import Pattern, Piece

SYNTAX = ["{{", "}}", "[[", "]]", "[", "]", "{", "}", "\\", "#", ":", "X", "@LINE", " ", "\n", ".*"]
# Each piece with the text that it matches, given -DU=use and -D#N=7 on the first line.
PIECES = {
    Piece("regex", "{{[0-9]+}}"): "12",
    Piece("regex", r"{{\[\[}}"): "[[",
    Piece("regex", "{{(a{2})}}"): "aa",
    Piece("variable", "[[U]]", "U"): "use",
    Piece("variable", "[[V:[[:alpha:]]]]", "V", "[[:alpha:]]"): "v",
    Piece("variable", r"[[$W:\]+w]]", "$W", r"\]+w"): "]w",
    Piece("variable", "[[X:%.}}]]", "X", "%.}}"): "%x}}",
    Piece("number", "[[#N+1]]", "N"): "8",
    Piece("number", "[[#%x,HEX:]]", "HEX", ""): "ff",
    Piece("number", "[[#max(N,9)]]"): "9",
    Piece("number", "[[@LINE+2]]"): "3",
}


@pytest.fixture
def filecheck(tools, tmp_path):
    def run(checks, text, *options):
        (tmp_path / "checks").write_text(checks)
        argv = [tools.require("FileCheck"), tmp_path / "checks", *options]
        return subprocess.run(argv, input=text, text=True, capture_output=True)

    return run


@settings(max_examples=500)
@given(st.lists(st.sampled_from(SYNTAX), max_size=14).map("".join), st.booleans())
def test_printing_a_pattern_gives_back_its_text(text, literal):
    pattern = Pattern.parse(text, literal)
    assert str(pattern) == text
    assert len(pattern.masked) == len(text)


@settings(max_examples=100)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["=", "=[", "]=", "}=", "]]=", "}}=", "={="]),
            st.sampled_from([*PIECES]),
        ),
        min_size=1,
        max_size=4,
        unique_by=lambda pair: pair[1],
    )
)
def test_filecheck_takes_a_pattern_apart_in_the_same_places(filecheck, pairs):
    pairs = [(text.removesuffix("[") if p.kind == "regex" else text, p) for text, p in pairs]
    pieces = tuple(each for text, piece in pairs for each in (Piece("text", text), piece))
    written = str(Pattern(pieces))
    assert Pattern.parse(written).pieces == pieces
    output = Pattern.parse(written).respelled(PIECES.get)
    done = filecheck(f"CHECK: {written}\n", output, "--match-full-lines", "-DU=use", "-D#N=7")
    assert done.returncode == 0, done.stderr


@settings(max_examples=300)
@given(
    st.sampled_from(["", "; ", "x", "-", "_", "é", "ret ;", "COM: ", "RUN: ", "COM-NOT: ", "A x "]),
    st.sampled_from(["A", "A-B", "AB", "a"]),
    st.sampled_from(["", "-NOT", "-DAG", "-LABEL", "-COUNT-2", "-LABLE", "_NEXT", "-", "-not"]),
    st.sampled_from(["", "{LITERAL}", "{ LITERAL }", "{LITERAL,\tLITERAL}", "{literal}", "{}"]),
    st.sampled_from([":", " :", ""]),
)
def test_filecheck_agrees_on_what_is_a_directive(filecheck, lead, prefix, suffix, modifier, colon):
    line = f"{lead}{prefix}{suffix}{modifier}{colon} needle\n"
    done = filecheck(line, "hay", "--check-prefixes=A,A-B", "--allow-unused-prefixes")
    is_read = not re.search("no check strings|misspelled directive|invalid count", done.stderr)
    assert [each.pattern for each in parse_directives(line, ["A", "A-B"])] == ["needle"] * is_read


def test_a_line_offset():
    pieces = Pattern.parse("[[@LINE]] [[@LINE-2]] [[#@LINE + 3]] [[#N+1]]").pieces[::2]
    assert [piece.line_offset for piece in pieces] == [0, -2, 3, None]
