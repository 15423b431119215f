"""Edits to RUN lines and inputs that a tool no longer takes."""
