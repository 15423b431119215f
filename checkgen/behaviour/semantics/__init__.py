"""Arithmetic, memory and choices: what any executor is built from."""
