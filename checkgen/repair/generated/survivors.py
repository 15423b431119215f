"""Tell hand-written lines from generated ones: tag them, and see which outlast an update."""

import re

from checkgen.repair.generated.model import Job
from checkgen.repair.generated.regenerate import regenerate

_TAG = "utc-tagged-"


def tagged(line: str, number: int) -> str:
    return f"{line} {_TAG}{number}"


def surviving_tags(job: Job) -> list[int]:
    """The numbers of the `tagged` lines of the job's test that an update keeps, in order."""
    return [int(number) for number in re.findall(rf"{_TAG}(\d+)", regenerate(job).test.text)]
