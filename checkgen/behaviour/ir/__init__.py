"""Reads LLVM IR, as people write it and as `opt` prints it."""
