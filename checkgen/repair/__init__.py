"""The pure part of each repair: from a test and its tools' output, the edits that it needs."""
