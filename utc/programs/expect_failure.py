"""`not [--crash] PROGRAM...`: succeed when the program fails, or with `--crash` when it crashes."""

import os
import resource
import signal
import subprocess
import sys


def main(words: list[str]) -> int:
    wants_crash = words[:1] == ["--crash"]
    argv = words[wants_crash:]
    if not argv:
        return _fail("usage: not [--crash] PROGRAM [ARGUMENT...]")
    if wants_crash:
        # An expected crash needs neither a core file nor a slowly symbolised stack.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.environ.setdefault("LLVM_DISABLE_SYMBOLIZATION", "1")
    try:
        status = subprocess.call(argv)
    except OSError as error:
        return _fail(f"cannot run {argv[0]}: {error.strerror}")
    if (status < 0) if wants_crash else (status > 0):
        return 0
    ending = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"exited with {status}"
    return _fail(f"{argv[0]} {ending}, but should {'crash' if wants_crash else 'fail'}")


def _fail(cause: str) -> int:
    print(f"not: {cause}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
