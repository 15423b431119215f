"""Looks for an input on which a target does not refine its source."""
