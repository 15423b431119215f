"""`%ptxas-verify`: have ptxas assemble the PTX on standard input, and keep no output."""

import argparse
import sys

from checkgen.problems import Problem
from utc.workspace import ptxas


def main() -> int:
    parser = argparse.ArgumentParser(
        "%ptxas-verify",
        description=__doc__,
        epilog="Other options go to ptxas.",
        allow_abbrev=False,
    )
    parser.add_argument("-arch", "--gpu-name", default="", help="by default the PTX's .target")
    arguments, options = parser.parse_known_args()
    ptx = sys.stdin.buffer.read().decode(errors="surrogateescape")
    try:
        path = ptxas.find_ptxas()
        if not path:
            raise Problem("cannot find ptxas", detail="Put this step in `%if ptxas %{ ... %}`.")
        verdict = ptxas.verify(path, ptx, arguments.gpu_name, options)
    except Problem as problem:
        print(problem, file=sys.stderr)
        return 2
    lines = ptx.split("\n")
    for severity, text, line in verdict.messages:
        place = f"<stdin>:{line}" if line else "<stdin>"
        print(f"{place}: {severity}: {text}", file=sys.stderr)
        # The PTX came through a pipe, so the reader has nowhere to look the line up.
        if 0 < line <= len(lines):
            print(f"  {lines[line - 1].strip()}", file=sys.stderr)
    return 0 if verdict.ok else 1


if __name__ == "__main__":
    sys.exit(main())
