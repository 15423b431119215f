"""How atomics were lowered, read from a function's assembly, IR or MIR."""
