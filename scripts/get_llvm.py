"""Print the folder with an LLVM's tools, after installing them if there are none."""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from utc.workspace.tools import Toolchain, find_llvm

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ("llc", "opt", "clang")
MLIR_TOOLS = ("mlir-opt", "mlir-translate")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", help="such as 22, or 21.1.8 for exactly that release")
    parser.add_argument("--clang-only", action="store_true", help="only clang-N, and go on without")
    parser.add_argument("--mlir", action="store_true", help="with mlir-opt and mlir-translate")
    arguments = parser.parse_args()
    version, mlir = arguments.version, arguments.mlir
    if not re.fullmatch(r"\d+(\.\d+){0,2}", version):
        parser.error(f"`{version}` is not a version")
    major = version.partition(".")[0]
    prefix = ROOT / f".llvm{major}"

    if arguments.clang_only:
        get_clang(version, prefix)
        return 0

    if named := os.environ.get("UTC_LLVM_BIN"):
        if not is_complete(named, version, mlir):
            wanted = ", ".join(TOOLS + MLIR_TOOLS * mlir)
            say(f"UTC_LLVM_BIN is {named}, which lacks one of {wanted} of LLVM {version}.")
            say("Correct it, or unset it to have LLVM found or installed.")
            return 2
        print(os.path.abspath(named))
        return 0

    folder = installed(version, mlir)
    ways = installers(version, prefix, mlir)
    while not folder and (commands := next(ways, None)):
        folder = installed(version, mlir) if all(map(run, commands)) else None
    if folder:
        print(folder)
        return 0
    say(
        f"Cannot find or install LLVM {version}. Do one of these, then try again:\n"
        f"  - install micromamba, mamba or conda, which will put it in {prefix}\n"
        f"  - apt-get install {' '.join(debian_packages(major, mlir))}\n"
        f"  - brew install llvm@{major}\n"
        "  - set UTC_LLVM_BIN to a folder with its llc, opt and clang"
    )
    return 2


def get_clang(version: str, prefix: Path) -> None:
    """A few tests need it, which lit can leave out."""
    name = f"clang-{version.partition('.')[0]}"

    def find() -> str | None:
        return Toolchain(os.environ.get("UTC_LLVM_BIN", ""), str(ROOT)).find(name)

    if find() or any(map(run, conda_commands(prefix, [f"{name}={version}"]))):
        print(os.path.dirname(find() or ""))
        # With the plain name, the folder also serves for --llvm-bin and --against.
        if (prefix / "bin" / name).exists() and not (prefix / "bin" / "clang").exists():
            (prefix / "bin" / "clang").symlink_to(name)
    else:
        say(f"Cannot get {name} from conda-forge: lit will report its tests as unsupported.")


def installed(version: str, mlir: bool) -> str | None:
    """Only the installation that `utc` and lit will find for themselves counts."""
    folder = find_llvm(int(version.partition(".")[0]), str(ROOT))
    return folder if folder and is_complete(folder, version, mlir) else None


def is_complete(folder: str, version: str, mlir: bool) -> bool:
    if mlir and not all(shutil.which(name, path=folder) for name in MLIR_TOOLS):
        return False
    tools = Toolchain(llvm_bin=folder)
    wanted = re.compile(rf"{re.escape(version)}(?!\d)")
    return all(tools.find(name) and wanted.match(tools.version(name).number) for name in TOOLS)


def installers(version: str, prefix: Path, mlir: bool) -> Iterator[list[list[str]]]:
    """The ways to install that this machine offers, best first, each a list of commands."""
    packages = [f"llvm-tools={version}", f"clang={version}", *[f"mlir={version}"] * mlir]
    for command in conda_commands(prefix, packages):
        yield [command]
    if shutil.which("apt-get") and (os.geteuid() == 0 or shutil.which("sudo")):
        apt = ["apt-get", "-qq"] if os.geteuid() == 0 else ["sudo", "apt-get", "-qq"]
        install = [*apt, "install", "--yes", "--no-install-recommends"]
        yield [[*apt, "update"], [*install, *debian_packages(version.partition(".")[0], mlir)]]


def conda_commands(prefix: Path, packages: list[str]) -> Iterator[list[str]]:
    for name in ("micromamba", "mamba", "conda"):
        if conda := shutil.which(name):
            # An interrupted installation is completed, not thrown away.
            verb = "install" if (prefix / "conda-meta").is_dir() else "create"
            channel = ["--override-channels", "--channel", "conda-forge"]
            yield [conda, verb, "--yes", "--quiet", "--prefix", str(prefix), *channel, *packages]


def debian_packages(major: str, mlir: bool) -> list[str]:
    return [
        f"llvm-{major}",
        f"llvm-{major}-tools",
        f"clang-{major}",
        *[f"mlir-{major}-tools"] * mlir,
    ]


def run(argv: list[str]) -> bool:
    say(f"Installing LLVM: {shlex.join(argv)}")
    # Standard output is kept for the answer.
    return subprocess.call(argv, stdout=sys.stderr) == 0


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main())
