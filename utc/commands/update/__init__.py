"""Read a test, run its RUN lines, and guard and write the edits that come of it."""
