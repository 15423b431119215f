"""`utc review`."""

import argparse
import os
import sys
from collections.abc import Collection

from checkgen.problems import Problem
from checkgen.review.flags import FLAGS
from checkgen.review.results import CLASSES, Review
from utc.commands.review.compare import review_tests
from utc.report.review import as_json, markdown, page, text
from utc.report.terminal import deliver, say, uses_colour
from utc.system.git import Repository
from utc.system.workers import core_count

_CONDITIONS = tuple(dict.fromkeys((*CLASSES, *FLAGS, "any-flag", "not-understood")))
_EXAMPLES = f"""\
examples:
  utc review                          the working tree against HEAD
  utc review --staged                 what the next commit would hold
  utc review main...HEAD -- test/     a branch, in one folder
  utc review --before old --after new
  utc review --format markdown --fail-on lost-checks,atomic-lowering

classes, in rising order:
  {", ".join(CLASSES)}

flags:
  {", ".join(FLAGS[:5])},
  {", ".join(FLAGS[5:10])},
  {", ".join(FLAGS[10:])}

exit status: 0 fine; 1 --fail-on matched; 2 an error"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s [options] [REV[..REV]] [-- PATH...]\n"
        "       %(prog)s [options] --before A --after B [-- PATH...]"
    )
    parser.description = "Explain a change to generated checks. Runs no RUN line."
    parser.epilog = _EXAMPLES
    # argparse cannot resume a list of operands after an option, so it never sees the paths.
    parse = parser.parse_args
    parser.parse_args = lambda words: parse(_split(words)[0])  # type: ignore[method-assign, assignment]
    add = parser.add_argument
    add(
        "operands",
        nargs="*",
        metavar="REV[..REV] | PATH",
        help="a revision to compare the working tree with (default: HEAD), or A..B or A...B;"
        " then the files or folders to look at",
    )
    add("--staged", "--cached", action="store_true", help="the index, not the working tree")
    add("--before", metavar="A", help="the old file or folder; git is not needed")
    add("--after", metavar="B", help="the new file or folder")
    add("--format", choices=("text", "markdown", "json", "html"), default="text")
    add("-o", "--output", metavar="FILE", help="write the report here, not to standard output")
    add(
        "--fail-on",
        metavar="CLASS-OR-FLAG",
        type=_conditions,
        action="extend",
        default=[],
        help="exit with 1 if this class or flag occurs; also any-flag and not-understood;"
        " may be repeated, or be a list with commas",
    )
    add(
        "--diff-lines",
        metavar="N",
        type=_count,
        default=24,
        help="cut each diff in text and Markdown after N lines; 0 for no limit (default: 24)",
    )
    add("--color", choices=("auto", "always", "never"), default="auto", help="for text")
    add("-j", "--jobs", metavar="N", type=_count, default=0, help="default: one for each core")


def run(arguments: argparse.Namespace) -> int:
    revisions, paths = _operands(arguments)
    if arguments.staged:
        if arguments.before is not None or arguments.after is not None:
            raise Problem("--staged cannot be combined with --before and --after")
        revisions = Repository().staged(revisions)
    jobs = arguments.jobs or core_count()
    result = review_tests(revisions, paths, arguments.before, arguments.after, jobs=jobs)
    _write(result, arguments)
    for message in result.errors:
        say(message)
    found = [name for name in _occurring(result) if name in arguments.fail_on]
    if found:
        print(f"utc: --fail-on matched: {', '.join(sorted(found))}", file=sys.stderr)
    return 2 if result.errors else int(bool(found))


def _split(words: list[str]) -> tuple[list[str], list[str]]:
    """The words before `--` and after it."""
    at = words.index("--") if "--" in words else len(words)
    return words[:at], words[at + 1 :]


def _operands(arguments: argparse.Namespace) -> tuple[str, list[str]]:
    """The revisions and the paths. As with git, `--` is needed only where there is doubt."""
    words, leading = arguments.words, arguments.operands
    paths = _split(words)[1]
    if arguments.before is not None or arguments.after is not None:
        if leading:
            raise Problem("a revision cannot be combined with --before and --after")
        return "HEAD", paths
    if "--" in words and leading[1:]:
        raise Problem("give one revision, or one range such as A..B")
    may_be_path = "--" not in words and leading and os.path.lexists(leading[0])
    if may_be_path and not Repository().find(leading[0]):
        return "HEAD", leading
    return (leading[0] if leading else "HEAD"), leading[1:] + paths


def _write(result: Review, arguments: argparse.Namespace) -> None:
    style, output, colour = arguments.format, arguments.output, arguments.color
    coloured = colour == "always" or (colour == "auto" and uses_colour(sys.stdout))
    if style == "text" and coloured and not output:
        text.print_in_colour(result, arguments.diff_lines, sys.stdout)
    elif style in ("text", "markdown"):
        deliver(
            (text if style == "text" else markdown).render(result, arguments.diff_lines), output
        )
    else:
        deliver((as_json if style == "json" else page).render(result), output)


def _occurring(result: Review) -> Collection[str]:
    functions = [function for file in result.files for function in file.functions]
    found: set[str] = {flag.name for file in result.files for flag in file.flags}
    found |= {flag.name for function in functions for flag in function.flags}
    found |= {"any-flag"} if found else set()
    found |= {each.change for function in functions for each in function.comparisons}
    return found | {"not-understood" for file in result.files if file.not_understood}


def _conditions(value: str) -> list[str]:
    names = [name.strip() for name in value.split(",")]
    for name in names:
        if name not in _CONDITIONS:
            choices = ", ".join(_CONDITIONS)
            raise argparse.ArgumentTypeError(f"'{name}' is no class or flag; choose from {choices}")
    return names


def _count(value: str) -> int:
    if not value.isdecimal():
        raise argparse.ArgumentTypeError(f"'{value}' is not a whole number")
    return int(value)
