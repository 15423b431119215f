import re

import pytest

from tests.browser import open_page
from tests.checkgen.review.samples import checks, function, make

HOSTILE = "</td><script>document.title='x'</script> ``` | \x1b[2J\x9b\u202e [a](b) @all </details>"
RUN = "; RUN: llc -mtriple=x86_64 < %s | FileCheck %s\n"


def hostile_tests():
    old, new = make("x86_64", ["nop"]), make("x86_64", [f"callq {HOSTILE}", f".cfi_x {HOSTILE}"])
    renamed = old.replace("@f(", '@"<img src=x>`\\1B"(').replace("f:", '"<img src=x>`\\1B":')
    return {
        "<b>\x1b`.ll": (old, new),
        "b.ll": (old, new.encode() + b"\xff"),
        "c.ll": (old, renamed),
    }


def functions(*bodies):
    return RUN + "".join(
        function(f"f{number}", checks(f"f{number}:", body) if body else "")
        for number, body in enumerate(bodies)
    )


@pytest.mark.parametrize("form", ["text", "markdown", "json", "html"])
def test_control_characters_never_reach_the_reader(pair, form):
    done = pair(hostile_tests())("--format", form)
    assert done.returncode == 0 and "script" in done.stdout
    assert not re.search("[\x1b\x9b\u202e\ufffd]", done.stdout)


def test_markdown_keeps_test_text_inside_code(pair):
    report = pair(hostile_tests())("--format", "markdown").stdout
    prose = re.sub(r"^(`{3,})diff\n.*?\n\1$", "", report, flags=re.S | re.M)
    prose = re.sub(r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)", "", prose)
    assert "Flags" in prose and not re.search(r"[<`@]|\]\(", prose)


def test_markdown_stays_within_its_limits_and_says_what_it_left_out(pair):
    old, new = (functions(*([f"op{n}{side} ${'9' * 90}"] for n in range(900))) for side in "ab")
    report = pair({"a.ll": (old, new)})("--format", "markdown").stdout
    unfolded = re.sub(r"(?<=</summary>).*?</details>", "", report, flags=re.S)
    assert len(report) <= 65_536 and unfolded.count("\n") <= 250
    left_out = re.search(r"Left out\*\*.*: ([\d,]+) diffs", report)[1]
    assert report.count("```diff") + int(left_out.replace(",", "")) == 900


def test_colour_is_for_terminals_or_on_request(pair):
    run = pair({"a.ll": (functions(["nop"]), functions(["ud2"]))})
    plain, coloured = run().stdout, run("--color", "always").stdout
    assert "\x1b[31m" in coloured and re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain


def test_a_cut_diff_shows_what_the_flag_is_about(pair):
    old, new = ([f"addl ${side + n}, %eax" for n in range(40)] for side in (0, 100))
    report = pair({"a.ll": (functions([*old, "mfence"]), functions(new))})().stdout
    assert "- mfence" in report and "more changed lines" in report


def test_the_page_filters_and_shows_test_text_as_text(pair, tmp_path):
    old = functions(["nop"], ["incl %eax"], ["retq"], [".LBB0_1:"])
    new = functions([f"ud2 {HOSTILE}"], ["incl %ecx"], None, [".LBB0_2:"])
    assert pair({"a.ll": (old, new)})("--format", "html", "-o", "page.html").stdout == ""
    with open_page(tmp_path / "page.html") as page:
        assert page.visible_texts(".name") == ["f2", "f0", "f1"]
        assert any(e.startswith("ud2 </td><script>") for e in page.visible_texts(".differs td"))
        assert page.evaluate("document.title") != "x" and len(page.requests()) == 1
        page.click("#folded")
        page.click("[value=changed]")
        assert page.visible_texts(".name") == ["f2", "f1", "f3"]
        page.type("#search", "%ecx")
        assert page.visible_texts(".name") == ["f1"]
        page.type("#search", " ")
        page.evaluate("flag.value = 'lost-checks'; filter()")
        assert page.visible_texts(".name") == ["f2"]


def test_the_page_leads_with_what_is_worse_filters_by_cpu_and_remembers(pair, tmp_path):
    def on(cpu, *bodies):
        return functions(*bodies).replace("x86_64", f"x86_64 -mcpu={cpu}")

    tests = {
        "a.ll": (on("knl", ["incl (%rdi)", "retq"]), on("knl", ["decl (%rdi)", "retq"])),
        "b.ll": (on("znver2", [], ["retq"]), on("znver2", [], ["notl (%rdi)", "retq"])),
    }
    pair(tests)("--format", "html", "-o", "page.html")
    with open_page(tmp_path / "page.html") as page:
        assert page.visible_texts(".file h3") == ["Worse", "a.ll"]
        assert page.visible_texts(".source pre")[0] == "define void @f1() {\n  ret void\n}"
        page.evaluate("cpu.value = 'x86_64 knl'; filter()")
        assert page.visible_texts(".name") == ["f0"]
        page.click("[data-path='a.ll'] [name=read]")
        page.load(tmp_path / "page.html")
        page.evaluate("cpu.value = ''")
        page.click("#unread")
        assert page.visible_texts(".name") == ["f1"]


def test_a_run_line_edit_that_tests_share_is_told_once(pair):
    old = functions(["incl %eax", "retq"])
    versions = old, old.replace("llc", "llc -O1")
    report = pair({f"{name}.ll": versions for name in "abc"})().stdout
    assert report.count("-O1") == 1
    assert "the same edit in 3 tests\n    in a.ll, b.ll, c.ll" in report


def test_a_change_is_shown_once_whatever_it_leaves_alone(pair):
    def stores(register, *offsets):
        return functions(*([f"movl %{register}, {n}(%rdi)", "retq"] for n in offsets))

    report = pair({"a.ll": (stores("esi", 4, 8, 12), stores("edx", 4, 8, 12))})().stdout
    assert report.count("movl") <= 2 and "f0" in report


def test_a_definition_in_preprocessed_assembly_is_input(pair):
    text = "# RUN: %%clang -S %%s -o - | FileCheck %%s\n#define SIZE %d\n# CHECK: nop\n"
    assert "input-changed" in pair({"a.S": (text % 4, text % 8)})().stdout
