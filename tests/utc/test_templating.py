import pytest

from utc.report.templating import markdown_block, markdown_code, markdown_text


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("fadd_f16_global", "fadd_f16_global"),
        ("__atomic_load", r"\_\_atomic_load"),
        ("a|b\nc", r"a\|b c"),
        ("<img src=x> &amp;", "&lt;img src=x&gt; &amp;amp;"),
        ("[a](b) *c* `d` $e$", r"\[a\](b) \*c\* \`d\` \$e\$"),
    ],
)
def test_markdown_text_stays_text(text, escaped):
    assert markdown_text(text) == escaped


def test_code_cannot_be_ended_by_its_content():
    assert markdown_code("a``b") == "``` a``b ```"
    assert markdown_code("a|b", in_table=True) == r"`a\|b`"
    assert markdown_code(r"a\|b", in_table=True) == r"a\\\|b"
    assert markdown_block("```\nx\n", "diff") == "````diff\n```\nx\n````"
