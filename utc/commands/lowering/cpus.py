"""Compilations for the CPUs that the user names, of a file that needs no RUN line."""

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

_CPU = re.compile(r"(sm_\d+[a-z]?|gfx[-\w]+)((?:\+[-\w]+)*)")
# The first with every atomic of sm_90; llc alone would choose the oldest that knows the CPU.
_LEAST_PTX = 84
_SOURCES = (".ll", ".bc", ".cu", ".hip", ".cl", ".c", ".cpp")
_TOOLKIT_HEADER = re.compile(r"^\s*#\s*include\s*[<\"](?:cuda|hip/)", re.M)
_QUALIFIERS = ("global", "device", "host", "shared", "constant")
_OWN_CPU = re.compile(r'"target-(?:cpu|features)"="[^"]*"')
_KERNEL_BODY = "__clang_ocl_kern_imp_"


class NamedCpu(NamedTuple):
    label: str
    name: str
    features: tuple[str, ...]

    @property
    def is_nvidia(self) -> bool:
        return self.name.startswith("sm_")

    @property
    def triple(self) -> str:
        return "nvptx64-nvidia-cuda" if self.is_nvidia else "amdgcn-amd-amdhsa"


def read_cpus(text: str) -> tuple[NamedCpu, ...]:
    """From a list such as `sm_70,sm_90+ptx78,gfx1030+cumode`."""
    cpus = []
    for word in dict.fromkeys(text.replace(",", " ").split() or [text]):
        if not (found := _CPU.fullmatch(word)):
            advice = "Name GPUs, with any features: --chips sm_70,sm_90+ptx78,gfx1030+cumode"
            raise Problem(f"--chips does not know `{word}`", detail=advice)
        cpus.append(NamedCpu(word, found[1], tuple(re.findall(r"\+[^+]+", found[2]))))
    return tuple(cpus)


def tasks_of_cpus(
    path: str,
    cpus: Sequence[NamedCpu],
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
        # A function's own CPU would beat the one that was asked for.
        module = Module(_OWN_CPU.sub('"cpu-replaced"', text))
    for named in cpus:
        try:
            cpu = _with_ptx_version(named, shell)
            own = module or _front_end(source, cpu, clang_args, shell)
            yield Task(0, _back_end(cpu, shell), own, cpu.label)
        except Problem as problem:
            cause = f"for {named.label}, {problem.message.cause}"
            messages.append(problem.message._replace(cause=cause))


def _back_end(cpu: NamedCpu, shell: Shell) -> Compiler:
    if shell.tools.find("llc") or not shell.tools.find("clang"):
        features = [f"-mattr={','.join(cpu.features)}"] if cpu.features else []
        args = ["llc", f"-mtriple={cpu.triple}", f"-mcpu={cpu.name}", *features]
    else:
        args = ["clang", "-cc1", "-x", "ir", "-triple", cpu.triple, "-target-cpu", cpu.name]
        args += [word for feature in cpu.features for word in ("-target-feature", feature)]
        args += ["-O2", "-disable-llvm-passes", "-S"]
    return Compiler(shell, (printing_text(Stage(tuple(args))),))


def _with_ptx_version(cpu: NamedCpu, shell: Shell) -> NamedCpu:
    if not cpu.is_nvidia or any(feature.startswith("+ptx") for feature in cpu.features):
        return cpu
    own = re.search(rb"^\.version (\d+)\.(\d)", _back_end(cpu, shell).run("").stdout, re.M)
    version = max(_LEAST_PTX, int(own[1] + own[2]) if own else 0)
    return cpu._replace(features=(*cpu.features, f"+ptx{version}"))


def _front_end(source: str, cpu: NamedCpu, clang_args: Sequence[str], shell: Shell) -> Module:
    args = _device_flags(os.path.splitext(shell.test_path)[1], source, cpu)
    for feature in cpu.features:
        if feature.startswith("+ptx"):
            args.append(f"--cuda-feature={feature}")
        else:
            args += ["-Xclang", "-target-feature", "-Xclang", feature]
    # The user's flags may name files from where the user is.
    args += ["-nogpulib", "-O2", "-working-directory", os.getcwd(), *clang_args]
    clang = Stage(("clang", *args, "-S", "-emit-llvm", shell.test_path, "-o", "-"))
    try:
        printed = output_of([clang], shell, 1)
    except Problem as problem:
        _, cause, _, stderr = problem.message
        if "-nogpuinc" in args and "undeclared" in stderr:
            stderr += "\nFor a toolkit's names, include <cuda_runtime.h> or <hip/hip_runtime.h>."
        raise Problem(cause, 1, stderr) from None
    return _with_each_kernel_once(Module(printed.decode(errors="surrogateescape")))


def _device_flags(suffix: str, source: str, cpu: NamedCpu) -> list[str]:
    if suffix not in (".cu", ".hip"):
        processor = f"-{'march' if cpu.is_nvidia else 'mcpu'}={cpu.name}"
        return [
            f"--target={cpu.triple}",
            processor,
            *(["-cl-std=CL2.0"] if suffix == ".cl" else []),
        ]
    args = ["-x", "cuda" if cpu.is_nvidia else "hip", f"--offload-arch={cpu.name}"]
    # Without relocatable code, HIP drops the functions that no kernel calls.
    args += ["--offload-device-only", "-fgpu-rdc"]
    if not _TOOLKIT_HEADER.search(source):
        args += ["-nogpuinc", *(f"-D__{name}__=__attribute__(({name}))" for name in _QUALIFIERS)]
        args += ["-include", "__clang_cuda_builtin_vars.h"] if cpu.is_nvidia else []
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
