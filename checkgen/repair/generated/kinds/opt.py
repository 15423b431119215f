"""IR from opt."""

import re
from collections.abc import Sequence
from functools import partial

from checkgen.repair.generated.formats.ir.format import Ir
from checkgen.repair.generated.layouts.ir_source import ir_layout
from checkgen.repair.generated.splice import FunctionKind
from checkgen.testfile.options import Options


class OptKind(FunctionKind):
    name = "opt"
    script = "update_test_checks.py"
    tool = "opt"
    flags = (
        "--tool",
        "--function",
        "--preserve-names",
        "--function-signature",
        "--scrub-attributes",
        "--check-attributes",
        "--check-globals",
        "--check-inst-comments",
        "--reset-variable-names",
    )
    output_format = Ir
    layout = staticmethod(partial(ir_layout, for_opt=True))

    def stages_read(self, written: str) -> list[str]:
        first_branch = re.search(r"%if.*?%\{(.*?)%\}", written)
        return super().stages_read(first_branch[1] if first_branch else written)

    def manages(self, stages: Sequence[str], options: Options) -> bool:
        return stages[-1].partition(" ")[0] == (options.tool or "opt")

    def without_defaults(self, options: Options) -> Options:
        return options._replace(tool="") if options.tool == "opt" else options

    def reads_ahead(self, options: Options) -> bool:
        return not options.reset_variable_names or super().reads_ahead(options)
