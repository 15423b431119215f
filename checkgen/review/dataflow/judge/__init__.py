"""The exact checks of a pairing: on values, on order and on waits."""
