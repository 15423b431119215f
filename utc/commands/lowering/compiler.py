"""A RUN line's compilers, rewritten to read a module from a pipe and print text."""

import os
from collections.abc import Collection
from tempfile import NamedTemporaryFile
from typing import NamedTuple

from checkgen.code.assembly import cut_assembly
from checkgen.code.ir import cut_ir, embedded_ir
from checkgen.code.triples import triple_of
from checkgen.lowering.blame import MARKER_OPTIONS
from checkgen.testfile.runs import SCRATCH, Redirect, Stage
from utc.runner.shell import Piped, Shell
from utc.system.process import MAX_OUTPUT

_OUTPUT_OPTIONS = ("o", "filetype", "pass-remarks-output")
_CLANG_TEXTUAL = {"-emit-obj": "-S", "-c": "-S", "-emit-llvm-bc": "-emit-llvm"}
_SILENCING = ("-disable-output", "--disable-output")


class Compiler(NamedTuple):
    """A pipeline whose last stage is llc, opt or clang."""

    shell: Shell
    stages: tuple[Stage, ...]

    @property
    def prints_ir(self) -> bool:
        return self.stages[-1].prints_ir

    def run(self, text: str, marked: bool = False) -> Piped:
        """Compile `text`. If `marked`, standard error tells which function an error is in."""
        *earlier, last = self.stages
        if marked and not any(word.lstrip("-").startswith("print") for word in last.args):
            lead = ["-mllvm"] if last.is_clang else []
            markers = (word for option in MARKER_OPTIONS for word in (*lead, option))
            last = last._replace(args=(*last.args, *markers))
        # LLVM writes dumps a few bytes at a time, and through a pipe each write would wake us.
        with NamedTemporaryFile(dir=self.shell.scratch) as errors:
            to_file = Redirect(2, ">", f"{SCRATCH}/{os.path.basename(errors.name)}")
            logged = last._replace(redirects=(*last.redirects, to_file))
            piped = self.shell.run([*earlier, logged], text.encode(errors="surrogateescape"))
            return piped._replace(stderr=piped.stderr + errors.read(MAX_OUTPUT))

    def up_to_expander(self) -> "Compiler":
        """A quicker pipeline that prints nothing, but meets the expander's errors."""
        *earlier, last = self.stages
        if last.program == "llc":
            last = last._replace(args=(*last.args, "-stop-after=atomic-expand", "-filetype=null"))
        return self._replace(stages=(*earlier, last))

    def triple(self, of_module: str) -> str:
        """The target, as the last compiler decides it."""
        triple = triple_of(self.stages, of_module)
        if triple or self.prints_ir:
            return triple
        return self.shell.default_triple(self.stages[-1])

    def cut(self, output: str, triple: str, names: Collection[str]) -> dict[str, str]:
        """The body of each function in `output`, in its order."""
        if self.prints_ir:
            return {function.name: function.body for function in cut_ir(embedded_ir(output))}
        return {function.name: function.body for function in cut_assembly(output, triple, names)}


def reading_a_pipe(stage: Stage) -> Stage:
    """A stage that names no input, made to read IR from standard input."""
    if stage.is_clang:
        *words, option, output = stage.without("x").args
        words = [word for word in words if word != "-"]
        stage = stage._replace(args=(*words, "-x", "ir", "-", option, output))
    return stage._replace(redirects=())


def printing_text(stage: Stage) -> Stage:
    """The stage, made to succeed and to print assembly or IR to standard output."""
    args = [word for word in stage.without(*_OUTPUT_OPTIONS).args if word not in _SILENCING]
    if stage.is_clang:
        args = [_CLANG_TEXTUAL.get(word, word) for word in args]
    elif stage.program == "opt" and not {"-S", "--S"} & set(args):
        args.append("-S")
    inputs = tuple(redirect for redirect in stage.redirects if redirect.descriptor == 0)
    return Stage((*args, "-o", "-"), inputs, stage.env)
