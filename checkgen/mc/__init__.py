"""Assembler and disassembler tests, in which every line is a test of its own."""
