"""Compile tests function by function, and report how their atomics were lowered."""
