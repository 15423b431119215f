"""What each instruction reads, writes and orders. `machines` has the table."""
