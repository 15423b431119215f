import sys

import pytest

from checkgen.problems import Problem
from tests.real_ptxas import PTXAS, needs_ptxas, ptx
from utc.workspace.ptxas import VARIABLE, find_ptxas, ptxas_features, ptxas_release, verify

F16_ADD = "atom.add.noftz.f16 h, [p], h;"
VERIFY = (sys.executable, "-m", "utc.programs.ptxas_verify")

# How ptxas answered before CUDA 13, when it had no --list-version and still had a 32-bit mode.
OLD_PTXAS = r"""
case "$*" in
*--version) echo "Cuda compilation tools, release 11.2, V11.2.67" ;;
--help) printf '%s\n' "--gpu-name <gpu name>" "  Allowed: 'sm_35','sm_70'," "  'sm_86'." \
          "--other 'sm_99'" ;;
--list-version) exit 255 ;;
*) case "$(cat)" in
   *99.9*) echo "ptxas x, line 1; fatal   : Unsupported .version 99.9; current version is '7.2'" >&2
           exit 255 ;;
   *sm_2*) exit 255 ;;
   *"address_size 32"*) case "$*" in *-m32*) ;; *) exit 255 ;; esac ;;
   *crash*) kill -SEGV $$ ;;
   esac ;;
esac
"""


def program(path, script=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return str(path)


def test_search_goes_from_the_variable_to_path_to_the_wheels(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(tmp_path / "site")])
    environment = {"PATH": str(tmp_path / "on path")}
    assert find_ptxas(environment) is None
    for place in ("site/nvidia/cuda_nvcc/bin", "site/nvidia/cu13/bin", "on path"):
        better = program(tmp_path / place / "ptxas")
        assert find_ptxas(environment) == better
    named = program(tmp_path / "named")
    assert find_ptxas(environment | {VARIABLE: named}) == named
    assert find_ptxas(environment | {VARIABLE: ""}) is None


def test_a_variable_that_names_nothing_is_an_error(tmp_path):
    with pytest.raises(Problem, match=f"{VARIABLE} names .*gone, which is not an executable"):
        find_ptxas({VARIABLE: str(tmp_path / "gone")})


def test_another_program_is_not_taken_for_ptxas(tmp_path):
    with pytest.raises(Problem, match="does not answer like ptxas"):
        ptxas_features(program(tmp_path / "ptxas", "echo hello"))


def test_features_of_an_old_release(tmp_path):
    features = ptxas_features(program(tmp_path / "ptxas", OLD_PTXAS))
    offered = ("10.2", "11.2", "isa-6.5", "isa-7.2", "sm_30", "sm_70", "sm_86", "ptr32")
    refused = ("10.3", "11.3", "isa-6.6", "isa-7.3", "sm_20", "sm_90", "sm_99", "sm_101")
    assert {f"ptxas-{each}" for each in offered} <= features
    assert not {f"ptxas-{each}" for each in refused} & features


def test_a_silent_crash_is_a_rejection_with_a_reason(tmp_path):
    verdict = verify(program(tmp_path / "ptxas", OLD_PTXAS), ptx("crash"))
    assert not verdict.ok
    assert "Segmentation fault" in verdict.errors[0].text


@needs_ptxas
def test_features_of_the_real_one():
    features = ptxas_features(PTXAS)
    offered = (ptxas_release(PTXAS), "12.0", "sm_70", "sm_90", "sm_90a", "isa-6.3", "isa-8.4")
    assert {"ptxas", *(f"ptxas-{each}" for each in offered)} <= features
    assert "ptxas-ptr32" not in features
    assert not verify(PTXAS, ptx(bits=32)).ok


@needs_ptxas
def test_every_architecture_on_offer_can_be_verified():
    features = ptxas_features(PTXAS)
    isas = [each.removeprefix("ptxas-isa-") for each in features if "isa" in each]
    newest = max(isas, key=lambda isa: tuple(map(int, isa.split("."))))
    archs = [each.removeprefix("ptxas-") for each in features if "sm_" in each]
    assert len(archs) > 20
    assert [arch for arch in archs if not verify(PTXAS, ptx("", arch, newest)).ok] == []


@needs_ptxas
@pytest.mark.parametrize("arch", ["", "sm_70"])
def test_a_dropped_architecture_is_raised(arch):
    assert verify(PTXAS, ptx(F16_ADD), arch) == (True, "sm_75", ())


@needs_ptxas
@pytest.mark.parametrize(
    ("module", "complaint"),
    [(ptx(F16_ADD, target="sm_60"), "sm_70 or higher"), (ptx(F16_ADD, version="6.2"), "6.3")],
)
def test_raising_hides_no_instruction_that_is_too_new(module, complaint):
    verdict = verify(PTXAS, module)
    assert not verdict.ok
    assert [(each.line, complaint in each.text) for each in verdict.errors] == [(7, True)]


@needs_ptxas
@pytest.mark.parametrize("arch", ["sm_60", "sm_71", "nonsense"])
def test_an_architecture_below_the_target_or_unknown_is_rejected(arch):
    assert not verify(PTXAS, ptx(), arch).ok


@needs_ptxas
def test_a_comment_does_not_choose_the_architecture():
    module = "// .target sm_50\n/* .target sm_52 */\n" + ptx("", "sm_90a", "8.0")
    assert verify(PTXAS, module) == (True, "sm_90a", ())


@needs_ptxas
def test_the_program_accepts_valid_ptx_and_leaves_no_file(command, tmp_path):
    done = command(*VERIFY, "-O0", stdin=ptx(F16_ADD), env={VARIABLE: PTXAS})
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert not list(tmp_path.iterdir())


@needs_ptxas
@pytest.mark.parametrize(
    ("module", "words"),
    [
        (ptx("mangle h;"), "<stdin>:7: error: Not a name of any known instruction: 'mangle'\n  m"),
        ("", "Missing .version directive at start of file '<stdin>'"),
    ],
)
def test_the_program_rejects_invalid_ptx(command, module, words):
    done = command(*VERIFY, stdin=module, env={VARIABLE: PTXAS})
    assert done.returncode == 1
    assert words in done.stderr


def test_the_program_fails_without_ptxas(command):
    done = command(*VERIFY, stdin=ptx(), env={VARIABLE: ""})
    assert done.returncode == 2
    assert "cannot find ptxas" in done.stderr
