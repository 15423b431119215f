"""What there is to decide about the edits of a run, and in which order to ask."""
