"""The formats of a lowering report."""
