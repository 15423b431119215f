"""`utc completion`."""

import argparse

import shtab

_EXAMPLES = """\
examples:
  utc completion bash > ~/.local/share/bash-completion/completions/utc
  utc completion zsh > "${fpath[1]}/_utc\""""
_PATH_ARGUMENTS = ("PATH", "TEST", "SPEC", "DIR", "REPORT", "FILE", "LLVM_BIN", "A", "B")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = "Print a script that lets a shell complete utc's commands and options."
    parser.epilog = _EXAMPLES
    parser.add_argument("shell", choices=shtab.SUPPORTED_SHELLS)


def run(arguments: argparse.Namespace) -> int:
    parser = arguments.whole_parser()
    _complete_paths(parser, shtab.FILE)
    print(shtab.complete(parser, arguments.shell))
    return 0


def _complete_paths(parser: argparse.ArgumentParser, completer: object) -> None:
    for action in parser._actions:
        if action.metavar in _PATH_ARGUMENTS:
            vars(action)["complete"] = completer
        elif isinstance(action.choices, dict):
            for command in action.choices.values():
                _complete_paths(command, completer)
