"""The suites' hand-written guards can fail, and their promises about themselves hold."""

import re
from pathlib import Path

import pytest

from tests.lit_project import LitProject
from tests.real_ptxas import PTXAS, needs_ptxas
from utc.litsuite import SUFFIXES

ROOT = Path(__file__).resolve().parent.parent
SUITES = ROOT / "suites"
TESTS = sorted(path for path in SUITES.rglob("*") if path.suffix in SUFFIXES)


@pytest.fixture
def variant(tmp_path, command, llvm_bin):
    """Runs lit on a copy of a test with one change, and returns lit's result."""
    project = LitProject(tmp_path / "suite", command, llvm_bin)

    def run(name, old, new, *options):
        text = (SUITES / name).read_text()
        assert old in text
        project.write("same.ll", text)
        project.write("changed.ll", text.replace(old, new))
        done = project.lit(*options)
        assert done.codes == {"same.ll": "PASS", "changed.ll": "FAIL"}, done.stdout
        return done

    return run


def test_every_nvptx_test_has_a_gated_ptxas_step():
    nvptx = [path for path in TESTS if re.search(r"RUN:.*triple[= ]nvptx", path.read_text())]
    # What a spec's error test leaves to assemble is in the files beside it.
    nvptx = [path for path in nvptx if not path.stem.endswith("-errors")]
    assert len(nvptx) > 10
    gated = re.compile(r"RUN: %if ptxas.*%ptxas-verify")
    assert [path.name for path in nvptx if not gated.search(path.read_text())] == []


@pytest.mark.parametrize("options", [(), ("-Dfilecheck=python",)])
def test_the_libcall_guard_catches_the_call(variant, options):
    plain = "  ret <4 x float> %old\n}\n"
    calling = (
        f"  call void @__atomic_compare_exchange_16()\n{plain}"
        "declare void @__atomic_compare_exchange_16()\n"
    )
    done = variant("nvptx/atomic-b128-no-libcall.ll", plain, calling, *options)
    assert "GUARD-NOT: excluded string" in done.stdout


def test_the_dropped_ordering_guard_notices_a_fence(variant):
    add = "  %old = atomicrmw add ptr %p, i32 %v seq_cst\n"
    name = "nvptx/bug-atomicrmw-drops-ordering.ll"
    # Only the guard's own RUN line is run, as though the generated checks had been updated.
    text = (SUITES / name).read_text()
    changed = re.sub(r"; RUN:.*FileCheck %s\n", "", text).replace(add, f"  fence seq_cst\n{add}")
    assert "BUG-NOT: excluded string" in variant(name, text, changed).stdout


@pytest.mark.parametrize(
    ("name", "trigger", "harmless"),
    [
        ("nvptx/bug-cluster-fence-sm80.ll", '"cluster"', '"block"'),
        ("nvptx/bug-singlethread-fence.ll", '("singlethread")', '("block")'),
        ("nvptx/bug-xchg-i128-seq-cst.ll", "%v seq_cst", "%v acquire"),
        ("amdgpu/bug-usub-sat-lds-gfx1100.ll", "atomicrmw usub_sat", "atomicrmw sub"),
        ("amdgpu/bug-usub-sat-flat-gfx1200.ll", "atomicrmw usub_sat", "atomicrmw sub"),
    ],
)
def test_a_crash_test_flips_when_the_crash_goes(variant, name, trigger, harmless):
    variant(name, trigger, harmless)


@needs_ptxas
@pytest.mark.parametrize(
    ("name", "trigger", "harmless"),
    [
        ("nvptx/bug-b128-sys-ptx83.ll", "+ptx83 | not", "+ptx84 | not"),
        ("nvptx/bug-cluster-scope-sm80.ll", "80 -mattr=+ptx78 | not", "90 -mattr=+ptx78 | not"),
        ("nvptx/bug-cmpxchg-local.ll", "| not %ptxas", "| sed s/.local.cas/.cas/ | not %ptxas"),
    ],
)
def test_a_rejection_test_flips_when_ptxas_accepts(variant, name, trigger, harmless):
    variant(name, trigger, harmless, f"-Dptxas={PTXAS}")


@pytest.mark.parametrize(
    ("name", "trigger", "harmless"),
    [
        (
            "amdgpu/bug-write-back-not-awaited.ll",
            "  store atomic",
            "  store i8 0, ptr null\n  store atomic",
        ),
        ("amdgpu/bug-buffer-drops-scope.ll", "addrspace(7)", "addrspace(1)"),
    ],
)
def test_a_memory_model_guard_notices_the_fix(variant, name, trigger, harmless):
    text = (SUITES / name).read_text()
    changed = re.sub(r"; RUN:.*prefix=GFX.*\n", "", text).replace(trigger, harmless)
    assert "error: BUG" in variant(name, text, changed).stdout


def test_the_elementwise_tests_run(command, clang_23):
    done = command("lit", "-v", "--filter=elementwise", SUITES)
    assert done.returncode == 0, done.stdout
    assert (done.stdout.count("PASS: "), done.stdout.count("UNSUPPORTED")) == (3, 0)


def test_a_changed_remark_is_noticed(variant):
    variant("amdgpu/fadd-remarks.ll", ", !amdgpu.ignore.denormal.mode !0", "")


def test_the_demo_goes_from_red_to_green_as_the_readme_tells(command, tmp_path):
    done = command("sh", ROOT / "scripts/demo.sh", env={"TMPDIR": str(tmp_path)})
    assert done.returncode == 0, done.stderr
    _, green, red, fixed, _, green_again = re.split(r"\n\$ .*\n", done.stdout)
    assert "Failed: 4" in red and "Failed" not in green + green_again
    told = (ROOT / "README.md").read_text().partition("$ utc fix tests\n")[2].partition("```")[0]
    assert all(piece in fixed for piece in told.split("...\n")) and "Held back" in told
    assert not list(tmp_path.iterdir())
