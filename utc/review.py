"""The public names of `utc review`."""

import os
from collections.abc import Sequence

from utc.commands.review.compare import review_tests
from utc.report.review.results import Review, in_words

__all__ = ["Review", "review"]


def review(
    revisions: str = "HEAD",
    paths: Sequence[str] = (),
    *,
    before: str | os.PathLike[str] | None = None,
    after: str | os.PathLike[str] | None = None,
    folder: str | os.PathLike[str] = ".",
    jobs: int = 1,
) -> Review:
    """Review `A..B`, `A...B`, the working tree in `folder` against `A`, or two files or folders.

    Raises `Problem` if there is nothing to compare. Trouble with one file is in the result.
    """
    old, new = (None if path is None else os.fspath(path) for path in (before, after))
    return in_words(review_tests(revisions, paths, old, new, os.fspath(folder), jobs))
