"""A small llvm-project: two suites, and builds that are laid out as CMake lays them out."""

import shutil
import sys
from pathlib import Path

import lit

SUITES = {"llvm": ("LLVM", "test"), "clang": ("Clang", "tools/clang/test")}
GIT = ("git", "-c", "user.name=t", "-c", "user.email=t@example.invalid")

CONFIG = """\
import os
import lit.formats
from lit.llvm import llvm_config
config.name = "{name}"
config.test_format = lit.formats.ShTest()
config.suffixes, config.excludes = [".ll", ".c"], ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
llvm_config.with_environment("PATH", config.tools, append_path=True)
for tool in ("llc", "opt", "FileCheck"):
    config.substitutions.append((rf"(?<![-/])\\b{{tool}}\\b(?!-)", f"{{config.tools}}/{{tool}}"))
config.substitutions.append(("%frontend", f"{{config.tools}}/clang -cc1 -triple nvptx64"))
with open(os.path.join(config.test_exec_root, "loads"), "a") as log:
    log.write("loaded\\n")
"""
SITE_CONFIG = """\
import lit.llvm
config.tools, config.test_exec_root = {tools!r}, {site!r}
lit.llvm.initialize(lit_config, config)
lit_config.load_config(config, {source!r})
"""
LLVM_LIT = """\
#!{python}
import os, sys
config_map = {{}}
def path(relative):
    return os.path.realpath(os.path.join(os.path.dirname(__file__), relative))
def map_config(source, site):
    config_map[source] = site
{calls}
if __name__ == "__main__":
    from lit.main import main
    main({{"config_map": config_map}})
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # It may be a link to a real tool.
    path.write_text(text)
    path.chmod(0o755 if text.startswith("#!") else 0o644)
    return path


class Checkout:
    def __init__(self, top, tools):
        self.top, self._tools = top, tools
        for project, (name, _) in SUITES.items():
            self.write(f"{project}/test/lit.cfg.py", CONFIG.format(name=name))

    def write(self, name, text):
        return write(self.top / name, text)

    def append(self, name, text):
        self.write(name, (self.top / name).read_text() + text)

    def add_own_lit(self):
        """A lit in the tree, which alone has `lit.util.only_in_the_tree`."""
        shutil.copytree(Path(lit.__file__).parent, self.top / "llvm/utils/lit/lit")
        self.append("llvm/utils/lit/lit/util.py", "\nonly_in_the_tree = True\n")

    def add_build(self, name="build"):
        build = (self.top / name).resolve()
        entries = [f"CMAKE_HOME_DIRECTORY:INTERNAL={self.top}/llvm"]
        entries += [f"LLVM_SOURCE_DIR:STATIC={self.top}/llvm"]
        write(build / "CMakeCache.txt", "\n".join(entries) + "\n")
        calls = []
        for project, (_, below) in SUITES.items():
            source, site = f"{self.top}/{project}/test/lit.cfg.py", build / below
            text = SITE_CONFIG.format(tools=f"{build}/bin", site=str(site), source=source)
            write(site / "lit.site.cfg.py", text)
            calls.append(f"map_config(path(r'{source}'), path(r'../{below}/lit.site.cfg.py'))")
        write(
            build / "bin/llvm-lit", LLVM_LIT.format(python=sys.executable, calls="\n".join(calls))
        )
        for tool in ("llc", "opt", "clang", "FileCheck"):
            (build / "bin" / tool).symlink_to(self._tools.require(tool))
        return build

    def change_llc(self, folder, script):
        """An llc in `folder` whose output has been through `sed`."""
        real = self._tools.require("llc")
        write(self.top / folder / "llc", f"#!/bin/sh\n'{real}' \"$@\" | sed '{script}'\n")
