"""What is known of each target's code. `triples` has the table."""
