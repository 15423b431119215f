"""What a test's edits amount to, function by function, and which of them are selected."""
