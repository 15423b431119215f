"""Which departures from LLVM's bytes to try when FileCheck rejects a regenerated test."""

from enum import Flag, auto

NARROW_PATTERN = "[-a-zA-Z0-9_.$]+"
"""Stands in for `.*` in IR variables under `Repair.STRICT_VARIABLES`."""


class Repair(Flag):
    """Departures from LLVM's bytes, each tried only when FileCheck rejects the file without it."""

    NONE = 0
    TIGHT_LABELS = auto()
    STRICT_VARIABLES = auto()
    REPLACE_CHECKS_ABOVE = auto()
    """Hand-written checks for a function go, even those above it or with `-COUNT`."""
    DROP_LOOSE_CHECKS = auto()
    """So do those on declarations and globals."""
    DIAGNOSTICS_ONLY = auto()
    """MC: a run that reports errors is not checked for its other output."""


def repairs_in_use(text: str) -> Repair:
    """Those that an earlier update made. They stay, so that `--no-verify` does not undo them."""
    labels = Repair.TIGHT_LABELS if "-LABEL: {{^" in text else Repair.NONE
    return labels | (Repair.STRICT_VARIABLES if NARROW_PATTERN in text else Repair.NONE)


def repair_attempts(in_use: Repair, allow_losses: bool) -> list[Repair]:
    """The combinations worth trying, the least intrusive first."""
    labels, variables, drop = Repair.TIGHT_LABELS, Repair.STRICT_VARIABLES, Repair.DROP_LOOSE_CHECKS
    attempts = [labels, variables, labels | variables]
    above = Repair.REPLACE_CHECKS_ABOVE
    attempts += [above, *(each | above for each in attempts)]
    if allow_losses:
        attempts = [drop, *attempts, *(each | drop for each in attempts)]
    return [each for each in dict.fromkeys(each | in_use for each in attempts) if each != in_use]
