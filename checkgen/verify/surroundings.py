"""An edit does not follow what is peculiar to this checkout or to this build."""

import re
from collections.abc import Iterator

from checkgen.problems import Message
from checkgen.verify.placement import Placement, Revision
from checkgen.words import quote


def matches_in_folder(placement: Placement, folder: str) -> Iterator[Message]:
    """For a check that only matches where it does because of the name of the test's `folder`."""
    text = placement.output.text
    spans = [found.span() for found in re.finditer(re.escape(folder), text)] if folder[1:] else []
    for check, hit, old, _ in placement.checks if spans else ():
        is_within = hit and any(start <= hit.start and hit.end <= end for start, end in spans)
        if is_within and old and "/" not in check.pattern and check.parsed.fragments:
            cause = f"{quote(check.pattern)} matches the name of this checkout's folder"
            advice = "The test may pass in other checkouts. Make this check more exact."
            yield Message("error", cause, old.line, advice)


def follows_discarded_names(revision: Revision) -> Iterator[Message]:
    """clang's driver names values only in a build with assertions."""
    stages = (stage for stage in revision.placement.run.command.producers if stage.is_clang)
    is_driver = any(not stage.values("cc1", "fno-discard-value-names") for stage in stages)
    for _, old, new in revision.differences if is_driver else ():
        is_named = any(re.fullmatch(r"%[A-Za-z_.][\w.]*", token.text) for token in old)
        if is_named and any(re.fullmatch(r"%\d+", token.text) for token in new):
            cause = "this clang discards the names of values, which a build with assertions keeps"
            advice = "Add -fno-discard-value-names to the RUN line."
            yield Message("error", cause, revision.was.line, advice)
