"""Take failing tests to green, with a say in each change."""
