"""Tells whether a compiler's output still does what its input did, by running both."""
