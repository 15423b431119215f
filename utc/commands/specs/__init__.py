"""Load matrix specs, for `utc matrix` and `utc lowering`."""
