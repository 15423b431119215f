"""Assembler and disassembler tests: checks below each line."""
