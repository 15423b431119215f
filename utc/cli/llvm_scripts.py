"""`utc update` under the names of LLVM's scripts."""

import os

from checkgen.repair.generated.kinds import kind_of_script
from checkgen.testfile.options import SHARED_OPTIONS, Setting
from utc.cli import command_parser, update
from utc.system import files


def run(program: str, words: list[str]) -> int:
    kind = kind_of_script(program)
    if kind is None:
        return _run_any(program, words)
    parser = command_parser(program)
    update.configure(parser, (*(kind.flags or ()), *SHARED_OPTIONS), show_all=True)
    if kind.name == "mca":
        parser.add_argument("-w", action="store_true", help="accepted; utc has no such warnings")
        parser.add_argument("-Werror", dest="strict", action="store_true", help="as --strict")
    return update.run(parser.parse_intermixed_args(words), program, kind.name)


def _run_any(program: str, words: list[str]) -> int:
    """`update_any_test_checks`: each test by its header, and none without one."""
    parser = command_parser(program)
    update.configure(parser)
    parser.add_argument("--utc-dir", nargs="*", help="accepted; utc needs no scripts")
    parser.add_argument("--path", default="", metavar="DIRS", help="put these in front of PATH")
    arguments = parser.parse_intermixed_args(words)
    if arguments.path:
        os.environ["PATH"] = arguments.path + os.pathsep + os.environ.get("PATH", os.defpath)
    arguments.paths = [path for given in arguments.paths for path in _listed(given)]
    arguments.settings += (Setting("--update-only", True),)
    return update.run(arguments, program)


def _listed(argument: str) -> list[str]:
    """`@file` stands for the paths in that file."""
    if not argument.startswith("@") or not os.path.isfile(argument[1:]):
        return [argument]
    return [line.strip() for line in files.read(argument[1:]).lines if line.strip()]
