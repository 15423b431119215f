"""`-i`, `--accept` and `--reject`, for the commands that write checks."""

import argparse
import sys

from checkgen.problems import Problem

_NAMES = "a group's id, FILE or FILE:FUNCTION"


def add_deciding_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("having a say").add_argument
    add("-i", "--interactive", action="store_true", help="ask before writing, as `git add -p` does")
    add("--accept", action="append", default=[], metavar="NAME", help=f"write only this: {_NAMES}")
    add("--reject", action="append", default=[], metavar="NAME", help="keep the old checks of this")


def wants_a_say(arguments: argparse.Namespace) -> bool:
    """Raises `Problem` if it cannot be had."""
    by_name = bool(arguments.accept or arguments.reject)
    if arguments.interactive and by_name:
        raise Problem("-i cannot be combined with --accept or --reject")
    if arguments.interactive and not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        advice = f"Use --accept and --reject instead. Each takes {_NAMES}."
        raise Problem("-i needs a terminal, and there is none", detail=advice)
    return by_name or arguments.interactive
