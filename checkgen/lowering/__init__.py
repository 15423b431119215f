"""Take modules apart, and read what a compiler made of each function."""
