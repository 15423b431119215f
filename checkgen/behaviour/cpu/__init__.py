"""Runs a CPU's assembly in an emulator, called by a harness that the same llc compiles."""
