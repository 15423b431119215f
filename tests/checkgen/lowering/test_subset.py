import subprocess
from itertools import combinations

from checkgen.lowering.subset import Module

TEXT = """\
$shared = comdat any
@other = alias void (), ptr @aliased

; CHECK: @alone
define internal i32 @"odd (name"(i32 %x, ; a comment (
                                 ptr %p) #0 {
  ret i32 %x
}
define linkonce_odr void @shared() comdat { ret void }
define void @aliased() {
  call void @shared()
  ret void
}
define i32
@alone() {
  %r = call i32 @"odd (name"(i32 1, ptr null)
  ret i32 %r
}
attributes #0 = { noinline }
"""


def test_every_subset_is_valid_and_keeps_its_line_numbers(tools):
    module = Module(TEXT)
    assert list(module.functions) == ["odd (name", "shared", "aliased", "alone"]
    for names in (each for size in range(4) for each in combinations(module.functions, size)):
        text = module.only(names)
        assert text.count("\n") == TEXT.count("\n")
        done = subprocess.run(
            [tools.require("opt"), "-S"], input=text, text=True, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        assert ("@alone" in done.stdout) == ("alone" in names)
        assert ("ret i32 %x" in done.stdout) == ("odd (name" in names)


def test_lines_belong_to_functions():
    module = Module(TEXT)
    assert [module.function_at(line).name for line in (7, 14)] == ["odd (name", "alone"]
    assert module.function_at(2) is None
