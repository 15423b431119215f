"""Compare two versions of a function by what they compute.

`build` turns each into a graph of values, `matching` guesses which operation continues which, and
`judge` checks that guess exactly. What fails the check is the difference; no failure is the proof.
"""
