"""FileCheck's syntax: directives, and the patterns in them."""
