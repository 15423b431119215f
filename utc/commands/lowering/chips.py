"""Compilations for the chips that the user names, of a file that needs no RUN line."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checkgen.lowering.subset import Module
from checkgen.problems import Message, Problem
from checkgen.testfile.runs import Stage
from utc.commands.lowering.compiler import Compiler, printing_text
from utc.commands.lowering.plan import Task, ir_text, output_of
from utc.runner.shell import Shell
from utc.system import files

_CHIP = re.compile(r"(sm_\d+[a-z]?|gfx[-\w]+)((?:\+[-\w]+)*)")
# The first with every atomic of sm_90; llc alone would choose the oldest that knows the chip.
_LEAST_PTX = 84
_SOURCES = (".ll", ".bc", ".cu", ".hip", ".cl", ".c", ".cpp")
_TOOLKIT_HEADER = re.compile(r"^\s*#\s*include\s*[<\"](?:cuda|hip/)", re.M)
_QUALIFIERS = ("global", "device", "host", "shared", "constant")
_OWN_CHIP = re.compile(r'"target-(?:cpu|features)"="[^"]*"')
_KERNEL_BODY = "__clang_ocl_kern_imp_"


class NamedChip(NamedTuple):
    label: str
    name: str
    features: tuple[str, ...]

    @property
    def is_nvidia(self) -> bool:
        return self.name.startswith("sm_")

    @property
    def triple(self) -> str:
        return "nvptx64-nvidia-cuda" if self.is_nvidia else "amdgcn-amd-amdhsa"


def read_chips(text: str) -> tuple[NamedChip, ...]:
    """From a list such as `sm_70,sm_90+ptx78,gfx1030+cumode`."""
    chips = []
    for word in dict.fromkeys(text.replace(",", " ").split() or [text]):
        if not (found := _CHIP.fullmatch(word)):
            advice = "Name GPUs, with any features: --chips sm_70,sm_90+ptx78,gfx1030+cumode"
            raise Problem(f"--chips does not know `{word}`", detail=advice)
        chips.append(NamedChip(word, found[1], tuple(re.findall(r"\+[^+]+", found[2]))))
    return tuple(chips)


def tasks_of_chips(
    path: str,
    chips: Sequence[NamedChip],
    clang_args: Sequence[str],
    shell: Shell,
    messages: list[Message],
) -> Iterator[Task]:
    """A source is made IR first, so that it can be taken apart and compared with its code."""
    if not path.endswith(_SOURCES):
        raise Problem(f"--chips reads only these files: {', '.join(_SOURCES)}")
    source = "" if path.endswith(".bc") else files.read(path).text
    module = None
    if path.endswith((".ll", ".bc")):
        text = source or ir_text(shell.read(shell.test_path), shell, 1)
        # A function's own chip would beat the one that was asked for.
        module = Module(_OWN_CHIP.sub('"chip-replaced"', text))
    for named in chips:
        try:
            chip = _with_ptx_version(named, shell)
            own = module or _front_end(source, chip, clang_args, shell)
            yield Task(0, _back_end(chip, shell), own, chip.label)
        except Problem as problem:
            cause = f"for {named.label}, {problem.message.cause}"
            messages.append(problem.message._replace(cause=cause))


def _back_end(chip: NamedChip, shell: Shell) -> Compiler:
    if shell.tools.find("llc") or not shell.tools.find("clang"):
        features = [f"-mattr={','.join(chip.features)}"] if chip.features else []
        args = ["llc", f"-mtriple={chip.triple}", f"-mcpu={chip.name}", *features]
    else:
        args = ["clang", "-cc1", "-x", "ir", "-triple", chip.triple, "-target-cpu", chip.name]
        args += [word for each in chip.features for word in ("-target-feature", each)]
        args += ["-O2", "-disable-llvm-passes", "-S"]
    return Compiler(shell, (printing_text(Stage(tuple(args))),))


def _with_ptx_version(chip: NamedChip, shell: Shell) -> NamedChip:
    if not chip.is_nvidia or any(each.startswith("+ptx") for each in chip.features):
        return chip
    own = re.search(rb"^\.version (\d+)\.(\d)", _back_end(chip, shell).run("").stdout, re.M)
    version = max(_LEAST_PTX, int(own[1] + own[2]) if own else 0)
    return chip._replace(features=(*chip.features, f"+ptx{version}"))


def _front_end(source: str, chip: NamedChip, clang_args: Sequence[str], shell: Shell) -> Module:
    args = _device_flags(os.path.splitext(shell.test_path)[1], source, chip)
    for each in chip.features:
        if each.startswith("+ptx"):
            args.append(f"--cuda-feature={each}")
        else:
            args += ["-Xclang", "-target-feature", "-Xclang", each]
    # The user's flags may name files from where the user is.
    args += ["-nogpulib", "-O2", "-working-directory", os.getcwd(), *clang_args]
    clang = Stage(("clang", *args, "-S", "-emit-llvm", shell.test_path, "-o", "-"))
    try:
        printed = output_of([clang], shell, 1)
    except Problem as problem:
        _, cause, _, said = problem.message
        if "-nogpuinc" in args and "undeclared" in said:
            said += "\nFor a toolkit's names, include <cuda_runtime.h> or <hip/hip_runtime.h>."
        raise Problem(cause, 1, said) from None
    return _with_each_kernel_once(Module(printed.decode(errors="surrogateescape")))


def _device_flags(suffix: str, source: str, chip: NamedChip) -> list[str]:
    if suffix not in (".cu", ".hip"):
        processor = f"-{'march' if chip.is_nvidia else 'mcpu'}={chip.name}"
        return [f"--target={chip.triple}", processor, *["-cl-std=CL2.0"] * (suffix == ".cl")]
    args = ["-x", "cuda" if chip.is_nvidia else "hip", f"--offload-arch={chip.name}"]
    # Without relocatable code, HIP drops the functions that no kernel calls.
    args += ["--offload-device-only", "-fgpu-rdc"]
    if not _TOOLKIT_HEADER.search(source):
        args += ["-nogpuinc", *(f"-D__{each}__=__attribute__(({each}))" for each in _QUALIFIERS)]
        args += ["-include", "__clang_cuda_builtin_vars.h"] if chip.is_nvidia else []
    return args


def _with_each_kernel_once(module: Module) -> Module:
    """clang emits an OpenCL kernel's body as a function, which the kernel calls or has inlined."""
    kept = set(module.functions)
    for body in (name for name in module.functions if name.startswith(_KERNEL_BODY)):
        kernel = body.removeprefix(_KERNEL_BODY)
        if kernel in module.functions:
            calls = len(re.findall(rf"@{re.escape(body)}\(", module.text)) > 1
            kept.discard(kernel if calls else body)
    return Module(module.only(kept).replace(f"@{_KERNEL_BODY}", "@"))
