"""The prefixes by which RUN lines share checks, or have their own."""
