"""The options of LLVM's scripts: what they are, and how to read them."""

import argparse
import re
import shlex
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple, NoReturn

from checkgen.problems import Problem


class Filter(NamedTuple):
    flag: str
    pattern: str


class Options(NamedTuple):
    version: int = 1
    filters: tuple[Filter, ...] = ()
    include_generated_funcs: bool = False
    verbose: bool = False
    update_only: bool = False
    force_update: bool = False
    enabled: bool = True
    replace_value_regex: tuple[str, ...] = ()
    ir_name_prefix: str = ""
    global_value_regex: tuple[str, ...] = ()
    global_hex_value_regex: tuple[str, ...] = ()
    list_unused_prefixes: bool = True
    tool: str = ""
    function: str = ""
    functions: tuple[str, ...] = ()
    default_march: str = ""
    extra_scrub: bool = False
    x86_scrub_sp: bool = True
    x86_scrub_rip: bool = False
    x86_scrub_mem_shuffle: bool = True
    preserve_names: bool = False
    function_signature: bool = False
    scrub_attributes: bool = False
    check_attributes: bool = False
    check_globals: str = ""
    check_inst_comments: bool = False
    reset_variable_names: bool = False
    clang_args: str = ""
    print_fixed_stack: bool = False
    unique: bool = False
    sort: bool = False

    @property
    def checks_signature(self) -> bool:
        return self.function_signature or self.version >= 2

    @property
    def globals_mode(self) -> str:
        return self.check_globals or ("smart" if self.version >= 4 else "none")

    @property
    def filtered(self) -> bool:
        """Whether lines may be missing between two checks, so that `-NEXT` cannot be used."""
        return any(each.flag != "--filter-out-after" for each in self.filters)


class Option(NamedTuple):
    field: str
    shape: Literal["on", "off", "value", "patterns", "filter", "globals", "number"]
    help: str
    recorded: bool = True
    short: str = ""


OPTIONS = {
    "--filter": Option("filters", "filter", "keep only the lines that match"),
    "--filter-out": Option("filters", "filter", "drop the lines that match"),
    "--filter-out-after": Option("filters", "filter", "end each function at the first match"),
    "--include-generated-funcs": Option(
        "include_generated_funcs", "on", "check every function of the output, at the file's end"
    ),
    "--verbose": Option("verbose", "on", "show each command that is run", False, "-v"),
    "--update-only": Option("update_only", "on", "skip files without a header", False, "-u"),
    "--force-update": Option("force_update", "on", "take over another script's file", False),
    "--enable": Option("enabled", "on", "update from here on", False),
    "--disable": Option("enabled", "off", "leave the lines from here on as they are"),
    "--replace-value-regex": Option("replace_value_regex", "patterns", "check text by pattern"),
    "--prefix-filecheck-ir-name": Option(
        "ir_name_prefix", "value", "text to put before IR names that look generated"
    ),
    "--global-value-regex": Option("global_value_regex", "patterns", "check only these globals"),
    "--global-hex-value-regex": Option(
        "global_hex_value_regex", "patterns", "check these globals' integers in hexadecimal"
    ),
    "--no-generate-body-for-unused-prefixes": Option(
        "list_unused_prefixes", "off", "do not list unused prefixes at the file's end"
    ),
    "--version": Option("version", "number", "the format version"),
    "--tool": Option("tool", "value", "another program to accept in RUN lines"),
    "--function": Option("function", "value", "update only this function"),
    "--functions": Option("functions", "patterns", "update only the functions that match"),
    "--default-march": Option("default_march", "value", "the target, if nothing else names one"),
    "--extra_scrub": Option("extra_scrub", "on", "no effect"),
    "--x86_extra_scrub": Option("extra_scrub", "on", "no effect"),
    "--x86_scrub_sp": Option("x86_scrub_sp", "on", "hide stack offsets (the default)", False),
    "--no_x86_scrub_sp": Option("x86_scrub_sp", "off", "keep stack offsets"),
    "--x86_scrub_rip": Option("x86_scrub_rip", "on", "hide RIP-relative symbols"),
    "--no_x86_scrub_rip": Option("x86_scrub_rip", "off", "keep them (the default)", False),
    "--no_x86_scrub_mem_shuffle": Option(
        "x86_scrub_mem_shuffle", "off", "keep the operands of shuffles that read memory"
    ),
    "--preserve-names": Option("preserve_names", "on", "make no variables", True, "-p"),
    "--function-signature": Option("function_signature", "on", "check signatures in version 1"),
    "--scrub-attributes": Option("scrub_attributes", "on", "drop #N at the end of lines"),
    "--check-attributes": Option("check_attributes", "on", "check `Function Attrs` comments"),
    "--check-globals": Option("check_globals", "globals", "which globals to check"),
    "--check-inst-comments": Option("check_inst_comments", "on", "check comments in functions"),
    "--reset-variable-names": Option("reset_variable_names", "on", "forget old names", False),
    "--clang-args": Option("clang_args", "value", "more arguments for clang"),
    "--print-fixed-stack": Option("print_fixed_stack", "on", "check MIR's fixedStack"),
    "--unique": Option("unique", "on", "drop repeated MC tests"),
    "--sort": Option("sort", "on", "sort MC tests"),
}
_FLAGS = tuple(OPTIONS)
SHARED_OPTIONS = _FLAGS[: _FLAGS.index("--version") + 1]
"""The options of every kind, in the order that a header lists them."""

BINARY_OPTIONS = {
    "--llc-binary": "llc",
    "--opt-binary": "opt",
    "--tool-binary": "opt",
    "--opt": "opt",
    "--clang": "clang",
    "--clang-binary": "clang",
    "--llvm-mc-binary": "llvm-mc",
    "--llvm-mca-binary": "llvm-mca",
}
"""Options that name the program for a tool. They depend on the machine, so no header has them."""


class Setting(NamedTuple):
    """One option as it was given."""

    flag: str
    value: Any


def apply_settings(options: Options, settings: Iterable[Setting]) -> Options:
    for flag, value in settings:
        if OPTIONS[flag].shape == "filter":
            value = tuple(dict.fromkeys((*options.filters, Filter(flag, value))))
        options = options._replace(**{OPTIONS[flag].field: value})
    return options


def add_option(parser: "argparse._ActionsContainer", flag: str, hidden: bool = False) -> None:
    """Teach a parser an option. It appends to the `settings` of the parsed arguments."""
    option = OPTIONS[flag]
    details: dict[str, dict[str, Any]] = {
        "on": {"nargs": 0},
        "off": {"nargs": 0},
        "value": {"metavar": "TEXT"},
        "patterns": {"nargs": "+", "metavar": "RE", "type": _pattern},
        "filter": {"metavar": "RE", "type": _pattern},
        "globals": {"nargs": "?", "const": "all", "choices": ("none", "smart", "all")},
        "number": {"metavar": "N", "type": int},
    }
    parser.add_argument(
        *filter(None, (option.short, flag)),
        action=_Record,
        dest="settings",
        default=(),
        help=argparse.SUPPRESS if hidden else option.help,
        **details[option.shape],
    )


def disabled_lines(lines: Iterable[str]) -> set[int]:
    """The numbers of those from a `UTC_ARGS: --disable` to the next `--enable`."""
    disabled, is_enabled = set(), True
    for number, line in enumerate(lines, 1):
        if switch := re.search(r"UTC_ARGS:.*--(enable|disable)\b", line):
            is_enabled = switch[1] == "enable"
        if not is_enabled:
            disabled.add(number)
    return disabled


def parse_settings(text: str, flags: tuple[str, ...], line: int) -> tuple[Setting, ...]:
    """Read what follows `UTC_ARGS:` on a line, for a kind that has the options `flags`."""
    try:
        return _parse(text, flags)
    except ValueError as error:
        advice = "Correct the options; `utc update --help-all` lists them."
        raise Problem(f"bad UTC_ARGS: {error}", line, advice) from None


@cache
def _parse(text: str, flags: tuple[str, ...]) -> tuple[Setting, ...]:
    # LLVM's script records --clang-args as a Python list, which it cannot read back.
    text = re.sub(
        r"--clang-args \[('.*?')\]",
        lambda found: "--clang-args=" + shlex.quote(found[1].replace("', '", "' '")),
        text,
    )
    settings: tuple[Setting, ...] = _parser(flags).parse_args(shlex.split(text)).settings
    return settings


@cache
def _parser(flags: tuple[str, ...]) -> argparse.ArgumentParser:
    parser = _QuietParser("UTC_ARGS", add_help=False)
    for flag in (*flags, *SHARED_OPTIONS):
        add_option(parser, flag)
    parser.add_argument(*BINARY_OPTIONS, "--llvm-bin", dest="ignored")
    return parser


def _pattern(text: str) -> str:
    try:
        re.compile(text.strip('"'))
    except re.error as error:
        raise argparse.ArgumentTypeError(f"bad regex `{text}`: {error}") from None
    return text.strip('"')


class _Record(argparse.Action):
    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: str | Sequence[Any] | None,
        option_string: str | None = None,
    ) -> None:
        flag = self.option_strings[-1]
        value: Any = tuple(values) if isinstance(values, list) else values
        if self.nargs == 0:
            value = OPTIONS[flag].shape == "on"
        namespace.settings = (*namespace.settings, Setting(flag, value))


class _QuietParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(message)
