"""Where checks go in a test. A layout keeps the source and marks the places for new checks."""
