"""Add prefixes to RUN lines: to close holes, and to share blocks."""
