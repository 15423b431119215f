"""Build small tests from lines of checks, and review them."""

from checkgen.review.files import review_file
from checkgen.review.results import FileReview
from checkgen.review.snapshot import Snapshot
from checkgen.testfile.file import TestFile
from utc.runner.script import possible_runs


def checks(label, lines, prefix="CHECK", lead=";"):
    """Generated checks. A line that starts like `DAG:` has that directive."""
    written = [f"{lead} {prefix}-LABEL: {label}"]
    for index, line in enumerate(lines):
        directive, colon, rest = line.partition(": ")
        if colon and directive in ("DAG", "NOT", "SAME", "NEXT", "COUNT-2", "COUNT-4", ""):
            written.append(f"{lead} {prefix}-{directive}".rstrip("-") + f": {rest}")
        else:
            written.append(f"{lead} {prefix}{'-NEXT' * bool(index)}: {line}")
    return "\n".join(written) + "\n"


def function(name, *blocks, parameters=""):
    return f"define void @{name}({parameters}) {{\n{''.join(blocks)}  ret void\n}}\n"


def make(target, lines, parameters=""):
    """A test with one function. `target` is an architecture, `ir` or `mir`."""
    if target == "ir":
        run, label = "opt -S", "@f("
    elif target == "mir":
        run, label = "llc -mtriple=x86_64 -stop-after=finalize-isel", "name: f"
    else:
        run, label = f"llc -mtriple={target}", "f(" if target == "nvptx64" else "f:"
    body = function("f", checks(label, lines), parameters=parameters)
    return f"; RUN: {run} < %s | FileCheck %s\n{body}"


def whole(run, header, lines, body="ret void"):
    """A test whose one function has this header and body. ` / ` stands between lines."""
    label = "@f(" if run.startswith("opt") else "f(" if "nvptx" in run else "f:"
    code = body.replace(" / ", "\n")
    return (
        f"; RUN: {run} < %s | FileCheck %s\ndefine {header} {{\n"
        f"{checks(label, lines.split(' / '))}{code}\n}}\n"
    )


def review(old, new, suffix=".ll"):
    sides = (
        Snapshot(test, possible_runs(test))
        for test in (TestFile(old, suffix), TestFile(new, suffix))
    )
    return review_file(FileReview(f"t{suffix}", f"t{suffix}", "modified"), *sides)


def classes(old, new, suffix=".ll"):
    return {each.name: each.change for each in review(old, new, suffix).functions}


def change(target, old, new, parameters=""):
    """The review of a function whose checks, with ` / ` between lines, went from old to new."""
    texts = (make(target, each.split(" / "), parameters) for each in (old, new))
    (found,) = review(*texts).functions
    return found
