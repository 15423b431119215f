"""Which departures from LLVM's bytes to try when FileCheck rejects a regenerated test."""

from checkgen.update.model import Job, Repair

NARROW_PATTERN = "[-a-zA-Z0-9_.$]+"
"""Stands in for `.*` in IR variables under `Repair.STRICT_VARIABLES`."""


def repairs_in_use(text: str) -> Repair:
    """Those that an earlier update made. They stay, so that `--no-verify` does not undo them."""
    labels = Repair.TIGHT_LABELS if "-LABEL: {{^" in text else Repair.NONE
    return labels | (Repair.STRICT_VARIABLES if NARROW_PATTERN in text else Repair.NONE)


def repair_attempts(job: Job, allow_losses: bool) -> list[Repair]:
    """The combinations worth trying, the least intrusive first."""
    if job.kind.dialect.line_by_line:
        return [Repair.DIAGNOSTICS_ONLY]
    in_use = job.repairs
    labels, variables, drop = Repair.TIGHT_LABELS, Repair.STRICT_VARIABLES, Repair.DROP_LOOSE_CHECKS
    attempts = [labels, variables, labels | variables]
    above = Repair.REPLACE_CHECKS_ABOVE
    attempts += [above, *(each | above for each in attempts)]
    if allow_losses:
        attempts = [drop, *attempts, *(each | drop for each in attempts)]
    return [each for each in dict.fromkeys(each | in_use for each in attempts) if each != in_use]
