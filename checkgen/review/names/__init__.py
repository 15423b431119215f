"""The names in checks, and which of them a renaming may change."""
