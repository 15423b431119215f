"""`-i`, `--accept`, `--reject` and `--no-validate`, for the commands that write checks."""

import argparse
import sys

from checkgen.problems import Problem

_NAMES = "an id, a flag's name, FILE or FILE:FUNCTION"


def add_selecting_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("selecting changes").add_argument
    add("-i", "--interactive", action="store_true", help="ask before writing, as `git add -p` does")
    add("--accept", action="append", default=[], metavar="NAME", help=f"write only this: {_NAMES}")
    add("--reject", action="append", default=[], metavar="NAME", help="keep the old checks of this")
    add("--no-validate", action="store_true", help="do not run the new code to find miscompiles")


def selects_changes(arguments: argparse.Namespace) -> bool:
    """Raises `Problem` if the options cannot be obeyed."""
    by_name = bool(arguments.accept or arguments.reject)
    if arguments.interactive and by_name:
        raise Problem("-i cannot be combined with --accept or --reject")
    if arguments.interactive and not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        advice = f"Use --accept and --reject instead. Each takes {_NAMES}."
        raise Problem("-i needs a terminal, and there is none", detail=advice)
    return by_name or arguments.interactive


def replacements(arguments: argparse.Namespace) -> tuple[tuple[str, str], ...]:
    pairs = tuple((old.strip(), new.strip()) for old, new in arguments.replace)
    if not all(old for old, _ in pairs):
        raise Problem("--replace needs some text to replace")
    return pairs
