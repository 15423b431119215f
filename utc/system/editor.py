"""Open the user's editor."""

import os
import subprocess

from checkgen.problems import Problem
from checkgen.words import as_argument

_TAKE_A_PLACE = {"code": ["--goto"], "codium": ["--goto"], "subl": [], "zed": [], "hx": []}
"""These take `path:line`, after some options. The others take `+line`."""


def edit(path: str, line: int) -> None:
    """Returns when the editor does. As for git, the variable holds a shell command."""
    command = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    name, path = os.path.basename(command.strip().partition(" ")[0]), as_argument(path)
    words = (
        [*_TAKE_A_PLACE[name], f"{path}:{line}"] if name in _TAKE_A_PLACE else [f"+{line}", path]
    )
    if subprocess.run(["sh", "-c", f'{command} "$@"', "sh", *words]).returncode:
        raise Problem(f"the editor `{command}` failed", detail="Name another in $EDITOR.")
