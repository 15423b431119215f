"""Checks for what MLIR's tools print: MLIR, or the LLVM IR that it is translated to."""
