"""Read test files as people save them, and replace them in one step."""

import os
import re
import signal
import stat
from collections.abc import Iterator
from contextlib import suppress
from tempfile import TemporaryDirectory

from checkgen.problems import Problem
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


def replace(path: str, data: bytes, expected: bytes | None = None) -> None:
    """Write `path` whole or not at all, through any symlink, keeping its mode and hard links.

    If `expected` is given, the file must still hold those bytes.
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
        if old and old.st_nlink > 1:
            _overwrite(target, data)
        else:
            os.replace(sibling, target)
    except OSError as error:
        raise Problem(f"cannot write this file: {error.strerror}") from None
    finally:
        with suppress(OSError):
            os.unlink(sibling)


def _overwrite(path: str, data: bytes) -> None:
    """A rename would part the file from its other names. The sibling stays if we are killed."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        with open(path, "r+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            try:
                # Only growing can find the disk full, so that comes first.
                while file.tell() < len(data):
                    file.write(data[file.tell() :])
            except OSError:
                file.truncate(size)
                raise
            os.pwrite(file.fileno(), data[:size], 0)
            file.truncate(len(data))
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def unified_diff(path: str, old: bytes, new: bytes) -> str:
    """The change as a patch."""
    before, after = (side.decode(errors="surrogateescape") for side in (old, new))
    if not path.isprintable():  # Quoted as git does it, which patch understands.
        name = re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%03o" % byte[0][0], os.fsencode(path))
        path = f'"{name.decode()}"'
    return patch(path, before, after)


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
