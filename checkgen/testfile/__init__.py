"""The one model of a test: its lines, header, RUN lines, functions and checks; edits to it."""
