"""The review's page, in a real browser."""

import re

import pytest

from tests.browser import open_page
from tests.checkgen.review.samples import checks, function

RUNS = "".join(
    f"; RUN: llc -mtriple=x86_64 -mcpu={cpu} < %s | FileCheck %s --check-prefix={cpu.upper()}\n"
    for cpu in ("knl", "skx")
)
WRONG = """; RUN: opt -S -passes=instcombine < %%s | FileCheck %%s
define i8 @inc(i8 %%a) {
; CHECK-LABEL: define i8 @inc(
; CHECK-SAME: i8 [[A:%%.*]]) {
; CHECK-NEXT: [[R:%%.*]] = add %s i8 [[A]], 1
; CHECK-NEXT: ret i8 [[R]]
  %%r = add i8 %%a, 1
  ret i8 %%r
}
"""


def version(is_new):
    def body(number, cpu):
        if number == 30:
            return [f".LBB0_{int(is_new)}:", "retq"]
        fence = ["mfence"] * (number % 10 == 9 and not is_new)
        return [*fence, f"{cpu}{number}{'ab'[is_new]} $1234567, %eax", "retq"]

    def both(number):
        own = (
            checks(f"f{number}:", body(number, cpu)).replace("CHECK", cpu) for cpu in ("KNL", "SKX")
        )
        return function(f"f{number}", "".join(own))

    return RUNS + "".join(map(both, range(31)))


@pytest.fixture
def page(pair, tmp_path):
    tests = {"a.ll": (version(False), version(True)), "b.ll": (WRONG % "", WRONG % "nsw")}
    pair(tests)("--format", "html", "-o", "page.html")
    with open_page(tmp_path / "page.html") as page:
        yield page


def focused_name(page):
    page.settle()
    return page.evaluate("document.activeElement.querySelector('.name').textContent")


def test_a_flag_links_to_its_own_function_and_back_returns(page, tmp_path):
    page.type("#search", "f1")
    page.click("#flags li:last-child a:last-child")
    assert focused_name(page) == "f29" and page.is_in_sight("document.activeElement")
    link = page.evaluate("location.hash")
    page.back()
    assert "f29" not in page.visible_texts(".name") and page.evaluate("search.value") == "f1"
    page.load(tmp_path / "page.html", link)
    assert focused_name(page) == "f29" and page.is_in_sight("document.activeElement")


def test_search_finds_a_folded_function_and_no_label(page):
    assert "f30" not in page.visible_texts(".name")
    page.type("#search", "f30")
    assert page.visible_texts(".name") == ["f30"]
    for label in ("read", "changed", "input", "line"):
        page.type("#search", label)
        assert page.visible_texts("#count") == ["0 of 32 shown, 0 read"]


def test_counts_agree_with_the_list(page):
    for select in ("flag", "cpu"):
        options = page.evaluate(f"[...{select}.options].map(own => [own.value, own.text])")
        for value, text in options[1:]:
            page.evaluate(f"{select}.value = {value!r}; filter()")
            assert len(page.visible_texts(".entry")) == int(re.search(r"\((\d+)\)", text)[1])
        page.evaluate(f"{select}.value = ''; filter()")
    counts = page.visible_texts("[name=class] + span")
    assert sum(map(int, counts)) == len(page.visible_texts(".entry"))


def test_a_cpu_has_its_own_diff_and_a_miscompile_its_counterexample(page):
    assert "@inc(i8 127) returns -128" in page.visible_texts(".entry .why")[0]
    page.evaluate("cpu.value = 'x86_64 skx'; filter()")
    assert all(run.startswith("SKX x86_64 skx") for run in page.visible_texts(".run")[:2])


def test_filters_and_the_place_survive_a_reload(page):
    page.click("#folded")
    entry = "all('.entry')[20]"
    page.evaluate(
        f"new Promise(done => {{ onscrollend = () => done(); {entry}.scrollIntoView() }})"
    )
    page.reload()
    assert page.evaluate("folded.checked") and page.is_in_sight(entry)


@pytest.mark.parametrize("width", [400, 900])
def test_nothing_hides_the_focus_or_breaks_a_number(page, width):
    page.narrow(width)
    page.evaluate("scrollTo(0, 1e6); all('.entry summary')[8].focus()")
    for _ in range(6):
        assert page.is_in_sight("document.activeElement")
        page.press("Tab")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    heights = page.evaluate("all('#totals tr').map(row => row.offsetHeight)")
    assert heights and max(heights) < 30
