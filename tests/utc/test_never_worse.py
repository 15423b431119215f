"""Whatever passed under lit before an update passes after it, and no foreign byte changes."""

import json
from random import Random
from typing import NamedTuple

LIT_CONFIG = """
import os, lit.formats
config.name = "never-worse"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll", ".c"]
config.environment["PATH"] = os.environ["PATH"]
config.available_features.update(lit_config.params.get("features", "").split())
config.substitutions.append(("%clang_cc1", "clang -cc1 -nostdsysteminc"))
"""


class Ingredient(NamedTuple):
    """`IN` stands for the input, and `HERE` for the number of the line that it is on."""

    runs: tuple[str, ...] = ()
    text: str = ""
    """Foreign lines, which must stay as they are."""
    part: str = ""


X86 = "llc < IN -mtriple=x86_64--"
EXACTLY = "-strict-whitespace -match-full-lines"
IR_MAIN = (X86, "opt < IN -S -passes=instcombine", "sed s/XLEN/i32/ IN | llc -mtriple=riscv32")
IR_CODE = """
define i32 @flip(i32 %a) {
; CHECK: flip
  %other = xor i32 %a, -1
  ret i32 %other
}
"""
IR_EXTRAS = (
    Ingredient((f"{X86} -mattr=+avx | FileCheck %s --check-prefixes=AVX,SPARE",), ""),
    Ingredient(("%if legacy %{ llc < IN -mtriple=i686-- | FileCheck %s %}",)),
    Ingredient(
        ("%if legacy %{ llc < IN -mtriple=i686-- | FileCheck %s --check-prefix=OLD %}",),
        "; OLD: notl %eax\n",
    ),
    Ingredient((f"{X86} -o %t.s && FileCheck %s --check-prefix=OTHER < %t.s",), "; OTHER: notl\n"),
    Ingredient(text='@text = constant [19 x i8] c"a  \n   ; words \n;.\n"\n'),
    Ingredient(
        (f"{X86} -o %t.e && FileCheck %s -check-prefix=EXACT {EXACTLY} < %t.e",),
        '; EXACT:\t# end \nmodule asm "\\09# end "\n',
    ),
    Ingredient(
        ("grep -n 'mar[k]er' %s > %t.n && FileCheck %s --check-prefix=PLACE < %t.n",),
        "; PLACE: {{^}}HERE:{{.*}}marker\n",
    ),
    Ingredient(
        ("printf '   data \\n;\\n' | diff - %t/data.txt",), part=";--- data.txt\n   data \n;\n"
    ),
)
CLANG = "%clang_cc1 -triple x86_64-linux"
C_MAIN = (f"{CLANG} -emit-llvm IN -o -", f"{CLANG} -emit-llvm -debug-info-kind=limited IN -o -")
C_CODE = """
// CHECK: @same(
int same(int a) { return a; }
"""
C_EXTRAS = (
    Ingredient(
        (f"{CLANG} -fsyntax-only -Wunused-parameter -verify IN -DSPARE",),
        "#ifdef SPARE\n// expected-warning@+1 {{unused parameter}}\n"
        "int first(int a, int spare) { return a; }\n#endif\n",
    ),
    Ingredient(
        (f"{CLANG} -fsyntax-only -Wunused-variable IN 2>&1 | FileCheck %s --check-prefix=WARN",),
        "void idle(void) { int unused; } // WARN: :HERE:{{.*}}unused variable\n",
    ),
    Ingredient(
        (f"{CLANG} -fsyntax-only -Wfloat-equal IN 2>&1 | FileCheck %s --check-prefix=NEAR",),
        "int equal(float a) { return a == 0.1f; }\n// NEAR: :[[@LINE-1]]:{{.*}}comparing\n",
    ),
    Ingredient(text='const char *text = "top \\\n//.\\\n";\n'),
    Ingredient(text="int line(void) { return __LINE__; }\n"),
    Ingredient(("printf ' 1 \\n' | diff - %t/data.txt",), part="//--- data.txt\n 1 \n"),
)


def random_test(random):
    """Its suffix, its text, and the pieces of it that are not utc's."""
    suffix, marker, mains, code, extras = random.choice(
        [(".ll", ";", IR_MAIN, IR_CODE, IR_EXTRAS)] * 2 + [(".c", "//", C_MAIN, C_CODE, C_EXTRAS)]
    )
    chosen = random.sample(extras, random.randrange(1, 4))
    runs = [f"{random.choice(mains)} | FileCheck %s", *(run for e in chosen for run in e.runs)]
    texts = [code, *(each.text for each in chosen)]
    texts[0] += "; AVX: flip\n; SPARE: notl\n" * any("AVX" in run for run in runs)
    random.shuffle(texts)
    parts = "".join(each.part for each in chosen)
    source, top = "%s", ""
    if parts:
        runs.insert(0, "rm -rf %t && split-file %s %t")
        source, top = f"%t/code{suffix}", f"{marker}--- code{suffix}\n"
    lines = "".join(f"{marker} RUN: {run.replace('IN', source)}\n" for run in runs)
    lines = (lines + "\n" + top + "".join(texts) + parts).splitlines(keepends=True)
    text = "".join(line.replace("HERE", str(n)) for n, line in enumerate(lines, 1))
    foreign = [each.text for each in chosen if "HERE" not in each.text]
    return suffix, text, [*foreign, parts]


def passing(bench, command, features):
    command("lit", "-o", "lit.json", f"-Dfeatures={features}", ".")
    results = json.loads((bench.folder / "lit.json").read_text())["tests"]
    return {
        (each["name"].partition(" :: ")[2], features) for each in results if each["code"] == "PASS"
    }


def test_generated_tests(bench, command):
    bench.write(LIT_CONFIG, "lit.cfg.py")
    random = Random(12)
    tests = {}
    for number in range(48):
        suffix, text, foreign = random_test(random)
        tests[bench.write(text, f"t{number}{suffix}")] = text, foreign
    before = passing(bench, command, "") | passing(bench, command, "legacy")
    assert len(before) > 1.5 * len(tests)

    said = command("utc", "update", *tests).stderr
    assert "internal error" not in said
    assert before - passing(bench, command, "") - passing(bench, command, "legacy") == set()
    updated = 0
    for path, (text, foreign) in tests.items():
        now = path.read_text()
        assert [piece for piece in foreign if piece not in now] == [], now
        assert now.endswith(foreign[-1]), now
        assert now != text or f"{path}:" in said
        updated += now != text
    assert updated > len(tests) // 2
