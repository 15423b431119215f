"""A folder for each back end, or a row of `small`. `triples` and `machines` list them."""
