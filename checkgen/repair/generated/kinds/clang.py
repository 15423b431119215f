"""IR and assembly from clang."""

from collections.abc import Sequence

from checkgen.repair.generated.formats.assembly import Assembly
from checkgen.repair.generated.formats.ir.format import Ir
from checkgen.repair.generated.layouts.c_file import c_layout
from checkgen.repair.generated.model import OutputFormat
from checkgen.repair.generated.splice import FunctionKind
from checkgen.testfile.file import TestFile
from checkgen.testfile.options import Options
from checkgen.testfile.runs import CheckRun, Stage


class ClangKind(FunctionKind):
    name = "clang"
    script = "update_cc_test_checks.py"
    tool = "clang"
    flags = (
        "--clang-args",
        "--functions",
        "--x86_extra_scrub",
        "--function-signature",
        "--check-attributes",
        "--check-globals",
    )
    output_format = Ir
    layout = staticmethod(c_layout)

    def claims(self, test: TestFile, runs: Sequence[CheckRun]) -> bool:
        return test.language.is_c and any(s.is_clang for run in runs for s in run.producers)

    def recognises(self, stage: Stage) -> bool:
        return stage.is_clang

    def manages(self, stages: Sequence[str], options: Options) -> bool:
        words = stages[0].split() + options.clang_args.split()
        return words[0] in ("%clang", "%clangxx", "%clang_cc1") and "-emit-llvm" in words

    def format_of(self, run: CheckRun) -> type[OutputFormat]:
        return Ir if any(stage.values("emit-llvm") for stage in run.producers) else Assembly

    def marker(self, test: TestFile) -> str:
        return "//"
