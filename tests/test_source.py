"""What the source must avoid to run on every Python that it supports."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_no_group_is_repeated_possessively():
    """Before 3.11.5, as in Debian 12, a failed round keeps what it took. `(?>(?:a|b)*)` works."""
    sources = [path for package in ("checkgen", "utc") for path in (ROOT / package).rglob("*.py")]
    assert sources
    assert [path for path in sources if re.search(r"(?<!\\)\)[*+?]\+", path.read_text())] == []
