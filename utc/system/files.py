"""Read test files as people save them, and replace them in one step."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from tempfile import TemporaryDirectory

from checkgen.problems import Message, Problem
from checkgen.testfile.file import TestFile
from checkgen.testfile.patch import patch

MAX_INPUT = 64 * 2**20


def read(path: str) -> TestFile:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise Problem("this is not a regular file")
        if status.st_size > MAX_INPUT:
            raise Problem(f"this file is larger than the limit of {MAX_INPUT >> 20} MiB")
        with open(path, "rb") as file:
            return TestFile.parse(file.read(), os.path.splitext(path)[1])
    except OSError as error:
        raise Problem(f"cannot read this file: {error.strerror}") from None


def stamp(path: str) -> tuple[int, ...] | None:
    """What changes when a file is written or replaced; None while there is none."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_mode


def replace(path: str, data: bytes, expected: bytes | None = None) -> list[Message]:
    """Write `path` whole or not at all, through any symlink, keeping its mode.

    If `expected` is given, the file must still hold those bytes. Returns what to tell the user.
    """
    target = os.path.realpath(path)
    sibling = os.path.join(os.path.dirname(target), f".utc-{os.urandom(6).hex()}.tmp")
    try:
        old = os.stat(target) if expected is not None or os.path.exists(target) else None
        # A rename would succeed on a read-only file, and so would anything that root does.
        if old and not (old.st_mode & 0o222 and os.access(target, os.W_OK)):
            raise Problem("this file is read-only", detail="Make it writable and run again.")
        with open(sibling, "xb") as file:
            file.write(data)
            if old:
                with suppress(PermissionError):
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
        if expected is not None:
            with open(target, "rb") as current:
                if current.read() != expected:
                    raise Problem("this file changed while the tools ran", detail="Run again.")
        os.replace(sibling, target)
    except OSError as error:
        raise Problem(f"cannot write this file: {error.strerror}") from None
    finally:
        with suppress(OSError):
            os.unlink(sibling)
    if old and old.st_nlink > 1:
        cause = "this file had a hard link, which keeps the old text"
        return [Message("warning", cause, 1, "To join the names again, use `ln -f`.")]
    return []


def unified_diff(path: str, old: bytes, new: bytes) -> str:
    """The change as a patch."""
    before, after = (side.decode(errors="surrogateescape") for side in (old, new))
    path = path and os.path.relpath(path)
    if os.sep in path:  # `git apply` drops the first folder, and `patch -p0` does not.
        path = os.path.join(os.curdir, path)
    if not path.isprintable():  # Quoted as git does it, which patch understands.
        name = re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%03o" % byte[0][0], os.fsencode(path))
        path = f'"{name.decode()}"'
    return patch(path + "\t" * (" " in path), before, after)


def walk(folder: str) -> Iterator[str]:
    """The files below a folder in a stable order, less hidden ones and lit's leftovers."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "Output")
        for name in sorted(names):
            if name[0] != "." and not name.endswith(("~", ".orig", ".rej", ".expected")):
                yield os.path.join(parent, name)


def upwards(path: str) -> Iterator[str]:
    """The real path, and each folder above it."""
    path = os.path.realpath(path)
    yield path
    while path != (path := os.path.dirname(path)):
        yield path


def is_within(path: str, real_folder: str) -> bool:
    """Whether a path is, or lies below, a folder."""
    return os.path.join(os.path.realpath(path), "").startswith(os.path.join(real_folder, ""))


def scratch_folder(parent: str | None = None) -> TemporaryDirectory[str]:
    try:
        return TemporaryDirectory(prefix="utc-", dir=parent)
    except OSError as error:
        raise Problem(f"cannot make a temporary folder: {error.strerror}") from None
