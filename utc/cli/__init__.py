"""The command line. Each command is a module with `configure(parser)` and `run(arguments)`."""

import argparse
import gc
import importlib
import os
import signal
import sys
from collections.abc import Callable, Sequence
from functools import partial
from types import ModuleType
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
    _exit_with(partial(_load("llvm_scripts").run, os.path.basename(sys.argv[0]), sys.argv[1:]))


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
            _load(name).configure(command)
    return parser


def command_parser(name: str) -> argparse.ArgumentParser:
    formatter = partial(argparse.RawDescriptionHelpFormatter, max_help_position=30, width=100)
    return argparse.ArgumentParser(name, formatter_class=formatter)


def _load(name: str) -> ModuleType:
    """A command's module is imported only when it runs, so none pays for the others."""
    module = importlib.import_module(f"utc.cli.{name}")
    gc.freeze()  # Modules stay to the end; a forked worker that scanned them would copy them.
    return module


def _run_command(name: str, words: list[str]) -> int:
    module = _load(name)
    parser = command_parser(f"utc {name}")
    parser.set_defaults(words=words, whole_parser=partial(build_parser, complete=True))
    module.configure(parser)
    # Mixing lets options stand between paths, but loses the meaning of `--`.
    mixed = name in ("update", "audit") and "--" not in words
    status: int = module.run((parser.parse_intermixed_args if mixed else parser.parse_args)(words))
    return status


def _exit_with(command: Callable[[], int]) -> NoReturn:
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
    sys.exit(status)
