"""Which files on disk belong to a spec."""

import os
from contextlib import suppress
from itertools import islice

from checkgen.matrix.layout import stamp, stamped_by
from checkgen.matrix.spec import CLANG_LANGUAGES
from checkgen.problems import Problem
from utc.commands.specs.load import Matrix
from utc.system import files

_STAMP_IS_WITHIN = 5
"""Only the lines of the header stand above it."""


def output_path(matrix: Matrix, relative: str) -> str:
    return os.path.normpath(os.path.join(os.path.dirname(matrix.path), relative))


def stamp_for(path: str, matrix: Matrix) -> str:
    folder, name = os.path.split(path)
    spec = os.path.relpath(os.path.realpath(matrix.path), os.path.realpath(folder or "."))
    return stamp(name, spec, matrix.spec.comment)


def written_earlier(matrix: Matrix) -> list[str]:
    """The files with the spec's stamp, below its folder and below the folder of its `output`."""
    fixed_part = os.path.dirname(matrix.spec.output.text.partition("{")[0])
    folders = dict.fromkeys(output_path(matrix, folder) for folder in (".", fixed_part))
    paths = {
        os.path.abspath(path): os.path.normpath(path)
        for folder in folders
        for path in files.walk(folder)
        if path.endswith(tuple(CLANG_LANGUAGES))
    }
    return [path for path in paths.values() if _is_written_by(path, matrix.path)]


def require_ownership(path: str, matrix: Matrix) -> None:
    """Raise unless the spec may write `path`."""
    if os.path.lexists(path) and not _is_written_by(path, matrix.path):
        other = _author(path)
        cause = f"{path} exists, and " + (f"{other} wrote it" if other else "no spec wrote it")
        raise Problem(cause, matrix.spec.output.line, "Move or delete it, or change `output`.")


def _is_written_by(path: str, spec_path: str) -> bool:
    author = _author(path)
    return bool(author) and os.path.realpath(author) == os.path.realpath(spec_path)


def _author(path: str) -> str:
    """The path of the spec whose stamp a file has."""
    folder, name = os.path.split(path)
    if os.path.isfile(path):
        with suppress(OSError), open(path, encoding="utf-8", errors="surrogateescape") as file:
            if spec := stamped_by("".join(islice(file, _STAMP_IS_WITHIN)), name):
                return os.path.relpath(os.path.join(os.path.realpath(folder or "."), spec))
    return ""
