"""What a comment, a string and a function are in each language."""

from checkgen.testfile.languages.base import Language
from checkgen.testfile.languages.c import CUDA, C
from checkgen.testfile.languages.ir import IR
from checkgen.testfile.languages.mir import MIR
from checkgen.testfile.languages.mlir import MLIR

# Each assembler has its own comment marker, and any of these files may hold IR for split-file.
OTHER = Language("text", (";", "#", "//"), IR.functions)
LANGUAGES = {
    ".ll": IR,
    ".mir": MIR,
    ".mlir": MLIR,
    ".fir": MLIR,
    ".s": Language("asm", ("//", ";", "#")),
    ".txt": OTHER._replace(comments=("#", ";", "//")),
    ".cu": CUDA,
    ".hip": CUDA,
    **dict.fromkeys((".c", ".cc", ".cpp", ".cppm", ".cxx", ".m", ".mm"), C),
    **dict.fromkeys((".cl", ".clcpp", ".hlsl"), C),
}
