"""Regenerate the checks that one of LLVM's scripts would write."""
