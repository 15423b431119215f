"""The programs and the library that assemble and run a CPU's code."""
