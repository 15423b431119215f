"""LLVM IR: finding its functions and turning them into checks."""
