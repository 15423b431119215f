import pytest

from checkgen.filecheck.directives import (
    Directive,
    check_prefix,
    parse_check_line,
    parse_directives,
)


def test_every_form_is_read_with_its_line():
    text = (
        "x\n; A: one \n\nret ; A-B-NEXT:two\n// A-COUNT-3: x\n# A-NOT{LITERAL}: [[y]]\n; A-EMPTY:"
    )
    assert list(parse_directives(text, ["A", "A-B"])) == [
        Directive(2, "A", "", "one"),
        Directive(4, "A-B", "NEXT", "two"),
        Directive(5, "A", "COUNT-3", "x"),
        Directive(6, "A", "NOT", "[[y]]", literal=True),
        Directive(7, "A", "EMPTY", ""),
    ]


@pytest.mark.parametrize(
    "line", ["; XA: x", "; X-A: x", "; A-B: x", "; A : x", "; COM: A: x", "; RUN: echo A: x"]
)
def test_what_filecheck_passes_over(line):
    assert list(parse_directives(line, ["A"])) == []


def test_a_line_holds_one_directive():
    assert [each.pattern for each in parse_directives("; A: x A: y", ["A"])] == ["x A: y"]


def test_lines_shaped_like_generated_checks():
    assert parse_check_line("  ; X64-NEXT:    retq") == ("X64", "NEXT", "retq")
    assert parse_check_line("ret ; X64: retq") is None
    assert check_prefix("// A-COUNT-2: x") == "A-COUNT-2"


def test_spans_skip_what_only_looks_like_the_prefix():
    line = "mov A, BA: ; A-NOT{LITERAL}:  x: A "
    [directive] = parse_directives(line, ["A"])
    assert [line[span] for span in directive.spans(line)] == ["A-NOT", "  x: A ", "x: A"]
