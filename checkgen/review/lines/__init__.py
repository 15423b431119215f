"""Compare two versions line by line, under a renaming."""
