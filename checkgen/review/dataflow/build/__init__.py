"""From lines of assembly to a graph of operations and values."""
