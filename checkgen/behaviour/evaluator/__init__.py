"""Runs a function of LLVM IR."""
