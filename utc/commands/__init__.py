"""Each command runs one job of `checkgen` over files, and returns values."""
