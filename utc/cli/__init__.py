"""The command line. Each command is a module with `configure(parser)` and `run(arguments)`."""

import argparse
import gc
import importlib
import os
import signal
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import NoReturn

from checkgen.problems import Problem
from utc import __version__

COMMANDS = {
    "update": "regenerate the checks of tests",
    "audit": "list the functions that some RUN line does not check",
    "review": "explain a change to generated checks",
    "matrix": "write tests from axes and a template",
    "lowering": "say how each function's atomics were lowered",
    "doctor": "show which tools were found, and where",
    "completion": "print a completion script for a shell",
}


def main(argv: Sequence[str] | None = None) -> NoReturn:
    """The `utc` command."""
    words = list(sys.argv[1:] if argv is None else argv)
    if words and words[0] in COMMANDS:
        _exit_with(partial(_run_command, words[0], words[1:]))
    parser = build_parser(complete=False)
    parser.parse_args(words)
    parser.print_help(sys.stderr)
    sys.exit(2)


def main_as_llvm_script() -> NoReturn:
    """`update_llc_test_checks` and its siblings, told apart by the name that they run under."""
    from utc.cli import llvm_scripts

    _exit_with(partial(llvm_scripts.run, os.path.basename(sys.argv[0]), sys.argv[1:]))


def build_parser(complete: bool) -> argparse.ArgumentParser:
    """The top-level parser; with each command's options only if `complete`, which is slow."""
    parser = argparse.ArgumentParser(
        prog="utc",
        description="Regenerate, audit and review the checks of FileCheck tests.",
        epilog="Run `utc COMMAND --help` for a command's options and examples.",
    )
    parser.add_argument("--version", action="version", version=f"utc {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if complete:
            importlib.import_module(f"utc.cli.{name}").configure(command)
    return parser


def command_parser(name: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(name, formatter_class=_HelpFormatter)


class _HelpFormatter(argparse.RawDescriptionHelpFormatter):
    """argparse makes one for every option, and would import `shutil` to learn the width."""

    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=30, width=100)


def _run_command(name: str, words: list[str]) -> int:
    module = importlib.import_module(f"utc.cli.{name}")
    parser = command_parser(f"utc {name}")
    parser.set_defaults(words=words)
    module.configure(parser)
    # Mixing lets options stand between paths, but loses the meaning of `--`.
    mixed = name in ("update", "audit") and "--" not in words
    status: int = module.run((parser.parse_intermixed_args if mixed else parser.parse_args)(words))
    return status


def _exit_with(command: Callable[[], int]) -> NoReturn:
    sys.setswitchinterval(0.0005)  # A thread with a tool to start should not wait its turn.
    gc.set_threshold(50_000)  # Lines and tokens are many, and hold no cycles.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    try:
        status = command()
        sys.stdout.flush()
    except Problem as problem:
        print(problem, file=sys.stderr)
        status = 2
    except KeyboardInterrupt:
        print("utc: interrupted; every file is whole", file=sys.stderr)
        status = 130
    except BrokenPipeError:
        # The reader has gone, as `head` does. Keep Python's last flush from complaining.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 2
    except OSError as error:
        print(f"utc: error: {error}", file=sys.stderr)
        status = 2
    gc.freeze()  # Spares the collection at exit, which is a tenth of a short run.
    sys.exit(status)
