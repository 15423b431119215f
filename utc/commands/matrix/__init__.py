"""Write test files from a matrix spec."""
