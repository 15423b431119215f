import pytest

from tests.lit_project import ADD, LLC, LitProject
from tests.real_ptxas import PTXAS, needs_ptxas, ptx
from utc.workspace.features import PARSE_PROBES, llvm_features

RIGHT = f"; RUN: {LLC} | FileCheck %s\n; CHECK: atom.add.u32\n{ADD}"
WRONG = RIGHT.replace("atom.add", "atom.sub")


@pytest.fixture
def project(tmp_path, command, llvm_bin):
    return LitProject(tmp_path / "my tests", command, llvm_bin)


@pytest.mark.parametrize("options", [(), ("-Dfilecheck=python",)])
def test_a_wrong_check_line_fails(project, options):
    project.write("right.ll", RIGHT)
    project.write("wrong.ll", WRONG)
    done = project.lit(*options)
    assert done.codes == {"right.ll": "PASS", "wrong.ll": "FAIL"}
    assert done.returncode == 1


def test_the_python_filecheck_runs_only_when_chosen(project, tools):
    if tools.require("FileCheck").endswith("filecheck"):
        pytest.skip("this machine has only the Python filecheck")
    project.write("llvm.test", "RUN: FileCheck --version | grep 'LLVM version'\n")
    assert project.lit("-Dfilecheck=python").codes == {"llvm.test": "FAIL"}
    assert project.lit(UTC_FILECHECK="python").codes == {"llvm.test": "FAIL"}
    assert project.lit().codes == {"llvm.test": "PASS"}


def test_filecheck_may_have_any_name(project, tools, tmp_path):
    wrapper = tmp_path / "My FileCheck-22"
    wrapper.write_text(f'#!/bin/sh\ntouch "$0.ran"\nexec "{tools.require("FileCheck")}" "$@"\n')
    wrapper.chmod(0o755)
    project.write("right.ll", RIGHT)
    assert project.lit(f"-Dfilecheck={wrapper}").codes == {"right.ll": "PASS"}
    assert (tmp_path / "My FileCheck-22.ran").exists()


def test_nothing_is_left_behind_unless_asked(project, tmp_path):
    project.write("sub/writes.test", "RUN: echo kept > %t\nRUN: touch stray\n")
    before = set(project.folder.rglob("*"))
    temporary = tmp_path / "tmp"
    temporary.mkdir()
    assert project.lit(TMPDIR=str(temporary)).returncode == 0
    assert set(project.folder.rglob("*")) == before
    assert not list(temporary.iterdir())

    assert project.lit(f"-Doutput={tmp_path / 'out put'}").returncode == 0
    assert (tmp_path / "out put/sub/Output/writes.test.tmp").read_text() == "kept\n"


def test_paths_with_spaces_stay_whole_whether_quoted_or_not(project, tmp_path):
    project.write("Inputs/data.test", "data\n")
    lines = ["cp %S/Inputs/data.test %t.a", 'diff "%t.a" %p/Inputs/data.test', "cat '%s' %s > %t1"]
    project.write("paths.test", "".join(f"RUN: {line}\n" for line in lines))
    assert project.lit(f"-Doutput={tmp_path / 'out put'}").codes == {"paths.test": "PASS"}


def test_not_crash_and_split_file_work_with_any_llvm(project):
    project.write("crash.test", "RUN: not --crash sh -c 'kill -ABRT $$'\n")
    project.write("error.test", "RUN: not --crash sh -c 'exit 1'\n")
    project.write("split.test", "RUN: split-file %s %t\nRUN: grep inside %t/a\n#--- a\ninside\n")
    assert project.lit().codes == {"crash.test": "PASS", "error.test": "FAIL", "split.test": "PASS"}


def test_clang_substitutions(project):
    project.write(
        "mangling.c",
        "// RUN: %clang_cc1 -triple x86_64 -emit-llvm -o - %s | grep '@f('\n"
        "// RUN: %clang --target=x86_64 -S -emit-llvm -o - %s | grep '@f('\n"
        "// RUN: %clangxx --target=x86_64 -S -emit-llvm -o - %s | grep '@_Z1fm('\n"
        "#include <stddef.h>\nvoid f(size_t n) {}\n",
    )
    assert project.lit().codes == {"mangling.c": "PASS"}


def test_features_describe_the_llvm(project):
    project.configure(f"parse_probes={{'parses': {ADD!r}, 'does-not': 'nonsense'}}")
    expected = {
        "nvptx-registered-target": "PASS",
        "amdgpu-registered-target": "PASS",
        "x86-registered-target": "PASS",
        "vax-registered-target": "UNSUPPORTED",
        "parses": "PASS",
        "does-not": "UNSUPPORTED",
        "atomicrmw-elementwise": "UNSUPPORTED",
        "ptxas": "UNSUPPORTED",
    }
    for feature in expected:
        project.write(f"{feature}.test", f"REQUIRES: {feature}\nRUN: true\n")
    assert project.lit().codes == {f"{name}.test": code for name, code in expected.items()}


def test_the_elementwise_probe_lacks_only_its_keyword(tools):
    without = {name: ir.replace("elementwise ", "") for name, ir in PARSE_PROBES.items()}
    assert "atomicrmw-elementwise" in llvm_features(tools, without)


def test_the_projects_own_settings_are_kept(project):
    project.configure(
        before="config.suffixes = {'.mine'}\nconfig.substitutions.append(('%clang_cc1', 'echo'))"
    )
    project.write("ignored.ll", WRONG)
    project.write("own.mine", "RUN: %clang_cc1 --no-such-option\n")
    assert project.lit().codes == {"own.mine": "PASS"}


@needs_ptxas
def test_invalid_ptx_fails_only_where_there_is_a_ptxas(project):
    gated = "// RUN: %if ptxas-sm_70 && ptxas-isa-6.3 %{ %ptxas-verify < %s %}\n"
    project.write("valid.test", gated + ptx())
    project.write("invalid.test", gated + ptx("mangle h;"))
    project.write("plain.test", "RUN: %if ptxas %{ %ptxas --version | grep release %}\n")
    passes = dict.fromkeys(("valid.test", "invalid.test", "plain.test"), "PASS")

    done = project.lit(LLVM_PTXAS_EXECUTABLE=PTXAS)
    assert done.codes == passes | {"invalid.test": "FAIL"}
    assert "Not a name of any known instruction" in done.stdout
    assert project.lit(f"-Dptxas={PTXAS}").codes == done.codes
    assert project.lit("-Dptxas=none", LLVM_PTXAS_EXECUTABLE=PTXAS).codes == passes


def test_an_ungated_step_without_ptxas_says_what_to_do(project):
    project.write("ungated.ll", f"; RUN: {LLC} | %ptxas-verify\n{ADD}")
    done = project.lit()
    assert done.codes == {"ungated.ll": "FAIL"}
    assert "%if ptxas" in done.stdout


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("-Dllvm_bin=/no/where", "cannot find llc in /no/where"),
        ("-Dfilecheck=/no/where", "cannot find /no/where"),
        ("-Dptxas=/no/where", "/no/where, which is not an executable"),
    ],
)
def test_a_wrong_parameter_stops_lit(project, option, words):
    project.write("right.ll", RIGHT)
    done = project.lit(option)
    assert done.returncode == 2
    assert words in done.stderr


def test_a_required_tool_is_not_taken_from_another_llvm(project, llvm_bin, tmp_path):
    (tmp_path / "only-llc").mkdir()
    (tmp_path / "only-llc/llc").symlink_to(llvm_bin / "llc")
    project.configure("require=['llc', 'opt']")
    search = f"{project.env['PATH']}:{llvm_bin}"
    done = project.lit(UTC_LLVM_BIN=str(tmp_path / "only-llc"), PATH=search)
    assert done.returncode == 2
    assert "cannot find opt in" in done.stderr


def test_a_pinned_llvm_is_found_or_explained(project, llvm_bin, tmp_path):
    project.write("right.ll", RIGHT)
    project.write("utc.toml", "llvm-version = 22\n")
    (tmp_path / ".llvm22").symlink_to(llvm_bin.parent)
    assert project.lit(UTC_LLVM_BIN="").codes == {"right.ll": "PASS"}

    project.write("utc.toml", "llvm-version = 2\n")
    assert "asks for LLVM 2, but" in project.lit().stderr
    done = project.lit(UTC_LLVM_BIN="")
    assert done.returncode == 2
    assert "cannot find LLVM 2\n" in done.stderr
    assert "apt-get install llvm-2 " in done.stderr
