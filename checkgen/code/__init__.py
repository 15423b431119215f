"""Reads what compilers print: assembly, IR and MIR. `triples` has the table of targets."""
