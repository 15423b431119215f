"""All use of lit: its RUN lines, configurations, shell and results."""
