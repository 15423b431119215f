"""Every number by which mend chooses among edits. None decides whether an edit is safe.

They were fitted to the tests of docs/mend.md. Bounds on the work stand beside their loops.
"""

# What becomes of a check in its block. A small rewording costs about 1.5, and another line 5.
REWORD = 1.0
UNLIKENESS = 4.0
"""Added for a rewording that keeps nothing of the check."""
DROP_FROM_CHAIN = 2.8
DROP_END_OF_CHAIN = 3.9
DROP = 4.4
GAP = 1.2
"""For a chain that gains rows."""
GAP_ROW, GAP_GROWTH = 0.35, 0.8
MOVE = 1.5
MOVE_ROW, MOVE_GROWTH = 0.02, 0.75
JOIN_OR_SPLIT = 1.2
HOPELESS = 9.0
"""How much dearer than the best a way through a block may be."""
CLEAR_LEAD = 0.02
"""By which a line must beat its rivals."""

# Which lines are tried for a check, as shares of its words.
CONVINCING = 0.4
"""It takes this likeness to choose a line by its words alone."""
RIVAL = 0.7
"""To draw a check away from a line that it matches."""
BEYOND_GAP = 0.5
"""For a `-NEXT` to look further than the next line."""
OF_THE_BEST, OF_THE_BEST_IF_EARLY = 0.5, 0.6
RARITY = 0.3

# What a part of a pattern says of a line that has it. A word weighs by its length.
WEIGHT = {"mark": 3, "blank": 1, "wildcard": 0, "regex": 4, "capture": 4, "use": 16, "line": 40}
WORD, HEAVIEST_WORD = 5, 14
ASSIGNMENT = 8
"""Added for `=`, which parts a result from its instruction."""

# How alike two words are, from 0 to 1, where their letters do not tell.
TWO_NUMBERS = 0.5
TWO_SHORT_WORDS = 0.4
CHANCE = 0.55
"""Below this share of letters, they are unrelated."""
RESPELT = 0.7

# The size of a difference, on the scale of the weights.
DIFFERENCE = 4
LOST_PATTERN = 8
GAINED, ALSO_CHANGED = 0.5, 0.3
REPEATED = 0.4
"""What is left of a lost word that the line has elsewhere."""
ALIKE = 0.6
LONG = 30
"""Beyond this it grows half as fast: one operand has changed, however long it is."""
RESPELT = 0.7
"""How alike a word must be to stand for a check of one word."""
FAMILIAR = 0.3
"""What is left of one that was seen before."""

# Text between two stretches of a pattern that stand in the line as they are.
BETWEEN_CHARACTER, BETWEEN_ADDED, BETWEEN_PLACE = 0.01, 1.4, 2

# The steps of a rewording.
NEVER = 10**6
NEW_PLACE = 6
"""One edit of two words is likelier than two edits of one."""
ADD_PART = {"word": 4, "mark": 1.5, "blank": 1}
DROP_PART = {
    "word": 12, "mark": 8, "blank": 1, "wildcard": 8, "regex": 14, "use": 20,
    "capture": NEVER, "line": NEVER,
}  # fmt: skip
REPLACE_SAVES, RESEMBLANCE_SAVES = 0.5, 10
"""Against dropping: beside a wildcard or at an end, a word must not simply vanish."""
SWALLOWED = 30
"""For text that is dropped beside a wildcard, which would then match it unseen."""
GUESS = 13
VARY = 12
EMPTY_CAPTURE, BLANK_IN_CAPTURE = 25, 3
