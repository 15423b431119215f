"""Regenerate a test's checks from what its RUN lines print."""
