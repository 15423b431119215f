"""Options that several commands share."""

import argparse
from functools import partial
from typing import Any

from checkgen.testfile.options import BINARY_OPTIONS
from utc.commands.request import Request
from utc.runner.project import Setup
from utc.system.process import DEFAULT_TIMEOUT

_LISTED_BINARIES = ("--llc-binary", "--opt-binary", "--clang")


def add_tool_options(parser: argparse.ArgumentParser, show_all: bool = False) -> None:
    """The options that say which tools to run, and how."""
    group = parser.add_argument_group("tools")
    add = group.add_argument
    add("--llvm-bin", metavar="DIR", default="", help="the folder with LLVM's tools")
    for flag, tool in BINARY_OPTIONS.items():
        listed = show_all or flag in _LISTED_BINARIES
        words = f"the {tool} to run" if listed else argparse.SUPPRESS
        paired = partial(lambda *pair: pair, tool)
        add(flag, dest="binaries", action="append", type=paired, metavar="PATH", help=words)
    words = "tools to run at once (all cores)"
    add("-j", "--jobs", type=positive_int, default=0, metavar="N", help=words)
    words = f"stop a tool after this long ({DEFAULT_TIMEOUT:g})"
    add("--timeout", type=_seconds, default=0, metavar="SECONDS", help=words)
    add("--lit-config", metavar="DIR", default="", help="load substitutions and features with lit")
    add_subst_option(group)


def add_subst_option(parser: "argparse._ActionsContainer") -> None:
    words = "define a substitution"
    parser.add_argument(
        "--subst", action="append", type=_assignment, metavar="NAME=VALUE", help=words
    )


def tool_request(arguments: argparse.Namespace, **fields: Any) -> Request:
    """A request with the options of `add_tool_options`, and any other `fields`."""
    binaries, subst = tuple(arguments.binaries or ()), tuple(arguments.subst or ())
    setup = Setup(arguments.llvm_bin, binaries, arguments.lit_config, subst, arguments.timeout)
    return Request(setup=setup, jobs=arguments.jobs, **fields)


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"`{text}` is not a whole number above 0")
    return int(text)


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < float("inf"):
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"`{text}` is not a number of seconds above 0")


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"`{text}` is not of the form NAME=VALUE")
    return name, value
