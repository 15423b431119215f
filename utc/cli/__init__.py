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
from typing import NoReturn, TextIO

from checkgen.problems import Problem
from checkgen.words import printable
from utc import __version__

COMMANDS = {
    "fix": "take failing tests to green: update, mend, or say why not",
    "update": "generate checks, whether or not the old ones pass",
    "mend": "repair hand-written checks that fail, and nothing else",
    "validate": "run each function before and after the compiler, to find miscompiles",
    "audit": "list unchecked functions, and checks that cannot fail",
    "review": "explain a change to generated checks",
    "matrix": "write tests from axes and a template",
    "lowering": "say how each function's atomics were lowered",
    "doctor": "show which tools were found, and where",
    "completion": "print a completion script for a shell",
}
_WHICH_TO_USE = """\
which to use:
  lit fails after a compiler change    utc fix
  a test is new, or its input changed  utc update TEST
  only hand-written checks may change  utc mend TEST
  is the compiler's output right?      utc validate TEST

Run `utc COMMAND --help` for a command's options and examples."""
_TERMINAL_SIGNALS = (signal.SIGHUP, signal.SIGQUIT)


def main(argv: Sequence[str] | None = None) -> NoReturn:
    """The `utc` command."""
    words = list(sys.argv[1:] if argv is None else argv)
    if words and words[0] in COMMANDS:
        _exit_with(partial(_run_command, words[0], words[1:]))
    _exit_with(partial(_show_usage, words))


def main_as_llvm_script() -> NoReturn:
    """`update_llc_test_checks` and its siblings, told apart by the name that they run under."""
    _exit_with(partial(load("cli.llvm_scripts").run, os.path.basename(sys.argv[0]), sys.argv[1:]))


def build_parser(complete: bool) -> argparse.ArgumentParser:
    """The top-level parser; with each command's options only if `complete`, which is slow."""
    parser = argparse.ArgumentParser(
        prog="utc",
        description="Fix, regenerate and review the checks of FileCheck tests.",
        epilog=_WHICH_TO_USE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"utc {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if complete:
            load(f"cli.{name}").configure(command)
    return parser


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def command_parser(name: str) -> argparse.ArgumentParser:
    formatter = partial(argparse.RawDescriptionHelpFormatter, max_help_position=30, width=100)
    return _Parser(name, formatter_class=formatter)


def load(name: str) -> ModuleType:
    """A command, or a mode of one, is imported when it is chosen: none pays for the others."""
    module = importlib.import_module(f"utc.{name}")
    gc.freeze()  # Modules stay to the end; a forked worker that scanned them would copy them.
    return module


def _run_command(name: str, words: list[str]) -> int:
    module = load(f"cli.{name}")
    parser = command_parser(f"utc {name}")
    parser.set_defaults(words=words, whole_parser=partial(build_parser, complete=True))
    module.configure(parser)
    # Mixing lets options stand between paths, but loses the meaning of `--`.
    mixed = name in ("fix", "update", "mend", "validate", "audit") and "--" not in words
    status: int = module.run((parser.parse_intermixed_args if mixed else parser.parse_args)(words))
    return status


def _show_usage(words: list[str]) -> int:
    parser = build_parser(complete=False)
    parser.parse_args(words)
    parser.print_help(sys.stderr)
    return 2


def _exit_with(command: Callable[[], int]) -> NoReturn:
    gc.set_threshold(50_000)  # Lines and tokens are many, and hold no cycles.
    _open_streams()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for number in _TERMINAL_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, _hang_up)
    status, last_words = 2, ""
    try:
        status = command()
        sys.stdout.flush()
    except Problem as problem:
        last_words = str(problem)
    except KeyboardInterrupt as interrupt:
        number = interrupt.args[0] if interrupt.args else signal.SIGINT
        status, last_words = 128 + number, "utc: interrupted; every file is whole"
    except BrokenPipeError:
        status = 2  # The reader has gone, as `head` does.
    except OSError as error:
        status, last_words = 2, printable(f"utc: error: {error}")
    finally:
        _finish(sys.stdout, "")
        _finish(sys.stderr, last_words and f"{last_words}\n")
    sys.exit(status)


def _hang_up(number: int, frame: object) -> NoReturn:
    # Both the terminal and its shell send SIGHUP, and the second must not stop the cleaning up.
    for terminal_signal in _TERMINAL_SIGNALS:
        signal.signal(terminal_signal, lambda number, frame: None)
    raise KeyboardInterrupt(number)


def _open_streams() -> None:
    """Fill the places of closed streams, or the next file to be opened would get the output."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stdout = sys.stdout or os.fdopen(1, "w")
    sys.stderr = sys.stderr or os.fdopen(2, "w")
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")


def _finish(stream: TextIO, text: str) -> None:
    try:
        stream.write(text)
        stream.flush()
    except OSError:
        # Keep Python's own last flush from complaining.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
