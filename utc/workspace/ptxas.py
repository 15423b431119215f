"""Find NVIDIA's ptxas, learn what it accepts, and have it verify PTX."""

import os
import re
import shutil
import signal
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import dropwhile
from typing import NamedTuple

from checkgen.problems import Problem
from utc.system import process

VARIABLE = "LLVM_PTXAS_EXECUTABLE"

_IN_WHEELS = ("nvidia/cu13/bin/ptxas", "nvidia/cuda_nvcc/bin/ptxas")
# The last minor version of each major one, for a ptxas that names only its newest.
_ISA_SERIES = {1: 5, 2: 3, 3: 2, 4: 3, 5: 1, 6: 5, 7: 8, 8: 8}
_CUDA_SERIES = {9: 2, 10: 2, 11: 8, 12: 9}
# CPUs that some release stopped generating code for, though it still reads their PTX.
_DROPPED = tuple(f"sm_{n}" for n in (20, 21, 30, 32, 35, 37, 50, 52, 53, 60, 61, 62, 70, 72))
_RENAMED = {"sm_101": "sm_110", "sm_101a": "sm_110a", "sm_101f": "sm_110f"}

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.S)
_TARGET = re.compile(r"\.target\s[\w\s,]*?\b(sm_\d+[a-z]?)\b")
_MESSAGE = re.compile(r"ptxas (?:.*?, line (\d+); )?(error|fatal|warning|info) *: *(.*)")


class PtxasMessage(NamedTuple):
    severity: str
    """`error`, `fatal`, `warning` or `info`."""
    text: str
    line: int = 0
    """The line of the PTX, from 1; 0 when the message is about the whole of it."""


class Verdict(NamedTuple):
    ok: bool
    arch: str
    """What ptxas was asked to assemble for, after any raising."""
    messages: tuple[PtxasMessage, ...]

    @property
    def errors(self) -> list[PtxasMessage]:
        return [message for message in self.messages if message.severity in ("error", "fatal")]


def find_ptxas(environment: Mapping[str, str] | None = None) -> str | None:
    """`LLVM_PTXAS_EXECUTABLE`, else PATH, else NVIDIA's wheels. An empty variable means none."""
    environment = os.environ if environment is None else environment
    search = environment.get("PATH", os.defpath)
    if (named := environment.get(VARIABLE)) is not None:
        if not named:
            return None
        if found := shutil.which(os.path.expanduser(named), path=search):
            return os.path.abspath(found)
        raise Problem(
            f"{VARIABLE} names {named}, which is not an executable file",
            detail="Correct it, unset it to search PATH, or leave it empty to do without ptxas.",
        )
    in_wheels = (os.path.join(root, tail) for tail in _IN_WHEELS for root in sys.path if root)
    candidates = (shutil.which(name, path=search) for name in ("ptxas", *in_wheels))
    return next((os.path.abspath(path) for path in candidates if path), None)


@cache
def ptxas_release(path: str) -> str:
    """The CUDA release, such as `13.0`."""
    if found := re.search(r"\brelease (\d+\.\d+)", _ask(path, "--version")):
        return found[1]
    raise _not_ptxas(path, "`--version` names no release")


@cache
def ptxas_features(path: str) -> frozenset[str]:
    """The lit features of this ptxas. Each names something that `verify` can check with it."""
    releases = _versions_up_to(ptxas_release(path), _CUDA_SERIES)
    isas = _isa_versions(path)
    native = _native_archs(path)

    def assembles(arch: str, bits: int = 64) -> bool:
        return verify(path, f".version {isas[-1]}\n.target {arch}\n.address_size {bits}\n").ok

    # Old CPUs lose support oldest first, so the first that assembles speaks for the later ones.
    raised = [*dropwhile(lambda arch: not assembles(arch), _DROPPED)]
    raised += (old for old, new in _RENAMED.items() if new in native and assembles(old))
    return frozenset(
        {
            "ptxas",
            *(f"ptxas-{name}" for name in (*releases, *native, *raised)),
            *(f"ptxas-isa-{isa}" for isa in isas),
            *(["ptxas-ptr32"] if assembles(native[0], 32) else []),
        }
    )


def verify(
    path: str,
    ptx: str,
    arch: str = "",
    options: Sequence[str] = (),
    timeout: float = process.DEFAULT_TIMEOUT,
) -> Verdict:
    """Assemble `ptx` and keep no output. Raises `Problem` only if ptxas gives no verdict.

    `arch` defaults to the PTX's own `.target`. Raising it hides nothing, because ptxas checks
    each instruction against that `.target` and the `.version`.
    """
    code = _COMMENT.sub(" ", ptx)
    target = found[1] if (found := _TARGET.search(code)) else ""
    arch = _usable_arch(arch or target, target, _native_archs(path))
    argv = [f"-arch={arch}"] if arch else []
    if re.search(r"\.address_size\s+32\b", code) and _has_32_bit_mode(path):
        argv.append("-m32")
    argv += ["-c", "-o", os.devnull, *options, "-"]
    done = process.ask([path, *argv], ptx.encode(errors="surrogateescape"), timeout)
    messages = _read_messages((done.stderr + done.stdout).decode(errors="replace"))
    verdict = Verdict(done.status == 0, arch, messages)
    if verdict.ok or verdict.errors:
        return verdict
    ending = signal.strsignal(-done.status) if done.status < 0 else f"exit status {done.status}"
    return Verdict(False, arch, (*messages, PtxasMessage("fatal", f"ptxas ended with: {ending}")))


def arch_order(arch: str) -> tuple[int, str]:
    """A sort key: `sm_90` comes before `sm_90a`, and that before `sm_100`."""
    return int(re.sub(r"\D", "", arch) or 0), arch


def _usable_arch(wanted: str, target: str, native: Sequence[str]) -> str:
    # An -arch below the PTX's own target is a mistake, which raising would cover up.
    if wanted in native or arch_order(wanted) < arch_order(target):
        return wanted
    if wanted in _DROPPED:
        later = (arch for arch in native if arch_order(arch) > arch_order(wanted))
        return next(later, wanted)
    return _RENAMED[wanted] if _RENAMED.get(wanted) in native else wanted


@cache
def _native_archs(path: str) -> tuple[str, ...]:
    option = re.search(r"^--gpu-name\b.*?(?=^--|\Z)", _ask(path, "--help"), re.M | re.S)
    if archs := option and set(re.findall(r"'(sm_\d+[a-z]?)'", option[0])):
        return tuple(sorted(archs, key=arch_order))
    raise _not_ptxas(path, "`--help` lists no architecture")


@cache
def _has_32_bit_mode(path: str) -> bool:
    return process.ask([path, "-m32", "--version"]).status == 0


def _isa_versions(path: str) -> list[str]:
    if listed := re.findall(r"^\d+\.\d+", _ask(path, "--list-version"), re.M):
        return listed
    # Before CUDA 13, ptxas names its newest version only when it refuses a later one.
    for message in verify(path, ".version 99.9\n").errors:
        if newest := re.search(r"current version is '(\d+\.\d+)'", message.text):
            return _versions_up_to(newest[1], _ISA_SERIES)
    raise _not_ptxas(path, "it names no PTX version")


def _versions_up_to(newest: str, series: Mapping[int, int]) -> list[str]:
    major, minor = map(int, newest.split("."))
    lasts = {older: last for older, last in series.items() if older < major} | {major: minor}
    return [
        f"{series_major}.{number}"
        for series_major, last in lasts.items()
        for number in range(last + 1)
    ]


def _read_messages(output: str) -> tuple[PtxasMessage, ...]:
    messages = []
    for line in filter(None, map(str.strip, output.splitlines())):
        if not (found := _MESSAGE.match(line)):
            messages.append(PtxasMessage("info", line))
        elif found[3] != "Ptx assembly aborted due to errors":
            # ptxas copies its input to a file whose name differs from run to run.
            text = re.sub(r"'[^']*tmpxft_\w+-\d+_stdin'", "'<stdin>'", found[3])
            messages.append(PtxasMessage(found[2], text, int(found[1] or 0)))
    return tuple(messages)


def _ask(path: str, option: str) -> str:
    return process.ask([path, option]).stdout.decode(errors="replace")


def _not_ptxas(path: str, symptom: str) -> Problem:
    advice = f"Set {VARIABLE} to a working ptxas, or leave it empty to do without."
    return Problem(f"{path} does not answer like ptxas: {symptom}", detail=advice)
