"""Test files from axes and a template: the spec, its cells, and the files that hold them."""
