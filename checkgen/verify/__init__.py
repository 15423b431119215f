"""Whether an edited check still catches what it caught. Passing is not enough.

Nothing here knows how an edit was found, or what it cost.
"""
