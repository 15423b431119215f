"""What changed between two versions of a test's checks.

snapshot -> runs (pair them) -> names -> dataflow, or else lines -> risks, wording -> compare
         -> files (one test) -> groups, ranking, digest (all tests)
"""
