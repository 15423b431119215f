"""Find lit's configuration files, as lit does. Nothing is executed."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from utc.system.files import upwards

_SOURCE_CONFIGS = ("lit.cfg.py", "lit.cfg")
_SITE_CONFIGS = ("lit.site.cfg.py", "lit.site.cfg")
_EVERY_CONFIG = (*_SOURCE_CONFIGS, "lit.local.cfg")
_STRING = re.compile(r"""(["'])([^"'\n]+)\1""")
_DEEPEST = 5
_NOT_SEARCHED = ("CMakeFiles", "Output", "node_modules", "__pycache__", "_deps", "site-packages")


class Suite(NamedTuple):
    """A lit suite of a build."""

    source: str
    """The folder with its tests."""
    site: str
    """The folder with its `lit.site.cfg.py`."""


def site_config_in(folder: str) -> str:
    return _first_in(folder, _SITE_CONFIGS)


def source_config_in(folder: str) -> str:
    return _first_in(folder, _SOURCE_CONFIGS)


def needs_a_build(folder: str) -> bool:
    """Whether its configuration only works after one that the build makes from a template."""
    templates = (f"{name}.in" for name in _SITE_CONFIGS)
    return bool(_first_in(folder, (*templates,))) and not site_config_in(folder)


def suite_above(folder: str) -> str:
    """The folder of the configuration that lit would load for a test there, if it can be loaded."""
    for above in upwards(folder):
        if config := site_config_in(above) or source_config_in(above):
            # It is executed, and anyone may write above a folder in /tmp.
            owners = (os.getuid(), *([os.stat(folder).st_uid] if os.path.isdir(folder) else []))
            return above if os.stat(config).st_uid in owners and not needs_a_build(above) else ""
    return ""


@cache
def config_text(folder: str) -> str:
    """That of every configuration in and above a folder, to search for what they may define."""
    texts = []
    for path in (Path(above, name) for above in upwards(folder) for name in _EVERY_CONFIG):
        with suppress(OSError):
            texts.append(path.read_text(errors="replace"))
    return "\n".join(texts)


def suites_below(top: str, project: str) -> tuple[Suite, ...]:
    """Those whose site configurations lie in a folder. `project` is the top of the sources."""
    found = (Suite(_source_of(site, top, project), site) for site in _sites_below(top, _DEEPEST))
    return tuple(suite for suite in found if suite.source and suite.source != suite.site)


def _first_in(folder: str, names: tuple[str, ...]) -> str:
    return next(filter(os.path.isfile, (os.path.join(folder, name) for name in names)), "")


def _sites_below(folder: str, depth: int) -> Iterator[str]:
    if site_config_in(folder):
        yield folder
    elif depth and not source_config_in(folder):
        with suppress(OSError), os.scandir(folder) as entries:
            below = [own for own in entries if own.is_dir(follow_symlinks=False)]
            for own in sorted(below, key=lambda own: own.name):
                if own.name[0] != "." and own.name not in _NOT_SEARCHED:
                    yield from _sites_below(own.path, depth - 1)


def _source_of(site: str, top: str, project: str) -> str:
    """By the paths that its configuration spells out, or else by its place in the build."""
    try:
        text = Path(site_config_in(site)).read_text(errors="surrogateescape")
    except OSError:
        return ""
    strings = [string for _, string in _STRING.findall(text)]
    roots = [os.path.join(site, own) for own in strings if own.startswith(("/", ".."))]
    named = (os.path.dirname(own) for own in strings if own.endswith(_SOURCE_CONFIGS))
    parts = os.path.relpath(site, top).split(os.sep)
    below = [*named, *(os.path.join(*parts[start:]) for start in range(len(parts)))]
    places = (
        os.path.join(root, *rest)
        for own in below
        for root in (site, *roots, project)
        for rest in ([own], [own.lstrip("/")])
    )
    return next(map(os.path.realpath, filter(source_config_in, places)), "")
