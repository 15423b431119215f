"""The operand roles and calling conventions of x86, AArch64 and RISC-V."""
