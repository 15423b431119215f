"""Find what a test leaves unchecked, by reading it and by running it."""
