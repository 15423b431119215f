"""What changed between two versions of a test's checks.

snapshot -> runs (pair them) -> statements -> align -> renaming -> edits -> compare, flags
         -> files (one test) -> groups (all tests)
"""
