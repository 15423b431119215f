"""Options that several commands share."""

import argparse
import os
import re
import sys
from collections.abc import Callable
from functools import partial

from checkgen.problems import Problem
from checkgen.testfile.options import BINARY_OPTIONS
from checkgen.words import as_argument
from utc.commands.selection import Choice, Selection, select
from utc.report.update import print_message
from utc.system.process import DEFAULT_TIMEOUT
from utc.workspace.config import Setup

_LISTED_BINARIES = ("--llc-binary", "--opt-binary", "--clang")


def add_tool_options(parser: argparse.ArgumentParser, show_all: bool = False) -> None:
    """The options that say which tools to run, and how."""
    group = parser.add_argument_group("tools")
    add = group.add_argument
    words = "the build to use (by default, this checkout's)"
    add("--build", metavar="DIR", default="", help=words)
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
    words = "define a substitution"
    add("--subst", action="append", type=_assignment, metavar="NAME=VALUE", help=words)


def add_choice_options(parser: argparse.ArgumentParser) -> None:
    """The paths, and the options that choose among tests."""
    words = "a test, lit's name for it, a folder, or - for a list or lit's output on stdin"
    parser.add_argument("paths", nargs="*", metavar="PATH", help=words)
    add = parser.add_argument_group("choosing tests").add_argument
    words = "those that failed in lit's last run, or by `lit -o REPORT`, or in a folder"
    add("--failed", nargs="?", const="", metavar="REPORT", help=words)
    add("--changed", nargs="?", const="HEAD", metavar="REV", help="those changed since REV (HEAD)")
    add("--shard", type=_shard, metavar="K/N", help="the Kth of N equal shares")


def chosen_tests(
    arguments: argparse.Namespace,
    wanted: Callable[[str], bool],
    only_wanted: bool = False,
    distrusts_record: bool = False,
) -> Selection:
    """The tests that `add_choice_options` and `add_tool_options` describe. Prints its messages."""
    paths, revision = tuple(path for path in arguments.paths if path != "-"), arguments.changed
    if not arguments.paths and arguments.failed is None and not revision:
        raise Problem("no test was named", detail="Name files or folders; see --help.")
    if revision and revision != "HEAD" and os.path.exists(revision) and not arguments.paths:
        revision, paths = "HEAD", (revision,)  # `--changed suites/`
    listed = _standard_input() if "-" in arguments.paths else ""
    shard = arguments.shard or (1, 1)
    choice = Choice(
        paths, listed, arguments.failed, revision or None, shard, only_wanted, distrusts_record
    )
    selection = select(choice, tool_setup(arguments), wanted)
    for message in selection.messages:
        print_message(message)
    return selection


def _standard_input() -> str:
    if sys.stdin is None:
        raise Problem("`-` stands for a list on standard input, which is closed")
    return os.fsdecode(sys.stdin.buffer.read())


def tool_setup(arguments: argparse.Namespace) -> Setup:
    """What the options of `add_tool_options` say."""
    return Setup(
        arguments.llvm_bin,
        tuple(arguments.binaries or ()),
        arguments.lit_config,
        tuple(arguments.subst or ()),
        arguments.timeout,
        arguments.build,
    )


def tool_words(setup: Setup) -> list[str]:
    """The options that give a command in a hint the same tools."""
    folders = {"build": setup.build, "llvm-bin": setup.llvm_bin, "lit-config": setup.lit_config}
    return [
        *(f"--{name}={folder}" for name, folder in folders.items() if folder),
        *(f"--{tool}-binary={path}" for tool, path in setup.binaries),
        *(f"--subst={name}={value}" for name, value in setup.subst),
    ]


def choice_words(arguments: argparse.Namespace) -> list[str]:
    """The words that give a command in a hint the same tests."""
    ways = {"failed": arguments.failed, "changed": arguments.changed}
    options = [f"--{name}={value}" for name, value in ways.items() if value is not None]
    return [*options, *map(as_argument, arguments.paths)] if "-" not in arguments.paths else ["-"]


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"`{text}` is not a whole number above 0")
    return int(text)


def _shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d+)/(\d+)", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise argparse.ArgumentTypeError(f"`{text}` is not K/N with K from 1 to N")
    return int(found[1]), int(found[2])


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
