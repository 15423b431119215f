"""The public names of `utc review`."""

from checkgen.review.model import Review
from utc.commands.review.compare import review

__all__ = ["Review", "review"]
