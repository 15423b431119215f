"""Say what an edit is, so that edits with one cause get the same words."""
