"""Review each changed test. Nothing that a test names is ever run."""
