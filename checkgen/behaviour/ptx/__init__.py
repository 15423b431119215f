"""Runs one thread of PTX, on the operations and the memory of the IR evaluator."""
