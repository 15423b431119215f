"""FileCheck assertions from compiler output: text in, text out.

Nothing here starts a process, opens a file or prints. The package is internal; the public API
is in `utc`.
"""
