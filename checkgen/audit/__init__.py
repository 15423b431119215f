"""What a test leaves unchecked, judged from its text alone."""
