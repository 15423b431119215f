"""Settings: from the options, and from `utc.toml` or `[tool.utc]` in `pyproject.toml`."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from checkgen.problems import Problem

_FILE_NAMES = ("utc.toml", "pyproject.toml")
_TYPES: dict[str, tuple[type | tuple[type, ...], str]] = {
    "build": (str, "a path"),
    "llvm-bin": (str, "a path"),
    "llvm-version": (int, "a major version, such as 22"),
    "lit-config": (str, "a path"),
    "subst": (dict, "a table of strings"),
    "features": (list, "a list of strings"),
    "timeout": ((int, float), "a number of seconds"),
}


class Setup(NamedTuple):
    """What the options say of tools and substitutions. It beats any configuration."""

    llvm_bin: str = ""
    binaries: tuple[tuple[str, str], ...] = ()
    lit_config: str = ""
    subst: tuple[tuple[str, str], ...] = ()
    timeout: float = 0
    build: str = ""


class Config(NamedTuple):
    path: str = ""
    llvm_bin: str = ""
    llvm_version: int = 0
    lit_config: str = ""
    subst: tuple[tuple[str, str], ...] = ()
    features: tuple[str, ...] = ()
    timeout: float = 0
    build: str = ""

    @property
    def folder(self) -> str:
        return os.path.dirname(self.path)


def config_for(folder: str) -> Config:
    """The nearest configuration in or above a folder, else the working folder's."""
    starts = Path(os.path.abspath(folder)), Path.cwd()
    folders = dict.fromkeys(above for start in starts for above in (start, *start.parents))
    paths = (os.path.join(above, name) for above in folders for name in _FILE_NAMES)
    return next(filter(None, map(_read, paths)), Config())


def _read(path: str) -> Config | None:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            text = file.read()
    except OSError:
        return None
    shared = path.endswith("pyproject.toml")
    if shared and not re.search(r"^\s*(\[\s*tool\.utc\b|\[tool\]|tool\.utc\b)", text, re.M):
        return None

    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise Problem(f"bad TOML: {error}", int(line[1]) if line else 1, path=path) from None
    table = document.get("tool", {}).get("utc", None if shared else document)
    return None if table is None else _config(path, text, table)


def _config(path: str, text: str, table: dict[str, Any]) -> Config:
    table = {key.replace("_", "-"): value for key, value in table.items()}
    for key, value in table.items():
        written = re.search(rf"^[^#\n]*\b{re.escape(key).replace('-', '-?.')}", text, re.M)
        line = text.count("\n", 0, written.start()) + 1 if written else 1
        if key not in _TYPES:
            raise Problem(f"unknown setting `{key}`", line, f"Use: {', '.join(_TYPES)}.", path)
        kind, description = _TYPES[key]
        members = value.values() if isinstance(value, dict) else value if kind is list else ()
        if not isinstance(value, kind) or not all(isinstance(item, str) for item in members):
            raise Problem(f"`{key}` must be {description}", line, path=path)

    def beside(key: str) -> str:
        value = os.path.expanduser(table.get(key, ""))
        return value and os.path.normpath(os.path.join(os.path.dirname(path), value))

    return Config(
        path,
        beside("llvm-bin"),
        table.get("llvm-version", 0),
        beside("lit-config"),
        tuple(table.get("subst", {}).items()),
        tuple(table.get("features", ())),
        table.get("timeout", 0),
        beside("build"),
    )
