"""What a comment, a string and a function are in each language."""
