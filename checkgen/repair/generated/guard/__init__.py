"""What an update must not do, judged from the old and the new test."""
