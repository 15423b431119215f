"""The formats of a review."""
