import pytest


@pytest.fixture
def pair(tmp_path, utc):
    """Writes `{name: (old, new)}` into two folders, and returns a way to review them."""

    def write(tests):
        for index, side in enumerate(("old", "new")):
            (tmp_path / side).mkdir()
            for name, texts in tests.items():
                if (text := texts[index]) is not None:
                    data = text if isinstance(text, bytes) else text.encode()
                    (tmp_path / side / name).write_bytes(data)
        return lambda *words, **options: utc(
            "review", "--before", "old", "--after", "new", *words, **options
        )

    return write
