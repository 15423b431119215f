import os
import signal

import pexpect
import pytest

from tests.checkout import Checkout
from tests.conftest import SCRIPTS
from tests.samples import source
from utc import api

LLC = "llc < %s -mtriple=nvptx64 -mcpu=sm_70 -mattr=+ptx63"


def function(name, code, checks=""):
    return f"\ndefine i32 @{name}(ptr %p, i32 %a) {{\n{checks}  %r = {code}\n  ret i32 %r\n}}\n"


GENERATED = {
    "sums.ll": function("one", "add i32 %a, 1")
    + function("two", "add i32 %a, 2")
    + function("flip", "xor i32 %a, 5")
    + function("same", "freeze i32 %a"),
    "atomic.ll": function("bump", "atomicrmw add ptr %p, i32 %a monotonic")
    + function("three", "add i32 %a, 3"),
}
BY_HAND = function("four", "add i32 %a, 4", "; CHECK-LABEL: four(\n; CHECK: add.s32 {{.*}}, 4;\n")


class Tree(Checkout):
    """A checkout with a build, and NVPTX tests that pass."""

    respelt = "s/add.s32/add.u32/; s/xor.b32/xor.u32/"
    other_atomic = "s/atom.add/atom.cta.add/"

    def test(self, name):
        return self.top / "llvm/test" / name

    def texts(self):
        return {path.name: path.read_text() for path in self.top.glob("llvm/test/*.ll")}

    def rebuild(self, script):
        self.change_llc("build/bin", script)


@pytest.fixture(scope="session")
def passing_texts(tmp_path_factory, llvm_bin):
    folder = tmp_path_factory.mktemp("passing")
    for name, body in GENERATED.items():
        (folder / name).write_text(source(LLC, body=body))
    api.update(list(folder.iterdir()), llvm_bin=llvm_bin)
    texts = {path.name: path.read_text() for path in folder.iterdir()}
    return texts | {"by-hand.ll": source(LLC, body=BY_HAND)}


@pytest.fixture
def tree(tmp_path, tools, passing_texts, command, user_env):
    tree = Tree(tmp_path / "llvm-project", tools)
    tree.add_build()
    for name, text in passing_texts.items():
        tree.test(name).write_text(text)
    env = {"PATH": os.pathsep.join([str(SCRIPTS), os.defpath]), "NO_COLOR": "1", "TERM": "xterm"}
    terminals = []

    def in_terminal(*words):
        options = {"cwd": tree.top, "env": user_env | env, "dimensions": (24, 80), "timeout": 60}
        # A CI runner may start its jobs with Ctrl-C ignored.
        options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        terminals.append(
            pexpect.spawn(str(SCRIPTS / "utc"), list(words), encoding="utf-8", **options)
        )
        return terminals[-1]

    tree.run = lambda *argv: command(*argv, cwd=tree.top, env=env)
    tree.lit = lambda: tree.run("build/bin/llvm-lit", "-q", "llvm/test").returncode
    tree.in_terminal = in_terminal
    yield tree
    for terminal in terminals:
        terminal.close(force=True)


@pytest.fixture
def changed_functions(tree, passing_texts):
    def changed():
        blocks = (
            (old, new)
            for name, text in tree.texts().items()
            if name in passing_texts
            for old, new in zip(passing_texts[name].split("@"), text.split("@"), strict=True)
        )
        return {old.partition("(")[0] for old, new in blocks if old != new}

    return changed
