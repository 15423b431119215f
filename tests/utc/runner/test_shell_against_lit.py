"""utc's shell gives FileCheck what lit's gives it, and fails where lit's fails."""

import json
import os
import sys
from contextlib import closing
from random import Random

import pytest

from checkgen.problems import Problem
from checkgen.testfile.runs import check_runs
from utc.runner.project import Workspace
from utc.runner.testrun import TestRun
from utc.system import files
from utc.system.workers import Pool
from utc.workspace.config import Setup

LIT_CONFIG = """
import inspect, os, lit.formats
config.name = "shell"
must_force = "force_execute_external" in inspect.signature(lit.formats.ShTest).parameters
config.test_format = lit.formats.ShTest(
    IS_EXTERNAL,
    extra_substitutions=[("%greet", "echo hello")],
    preamble_commands=["export WORD=early"],
    **({"force_execute_external": True} if must_force else {}),
)
config.pipefail = PIPEFAIL
config.suffixes = [".ll"]
config.environment["PATH"] = os.environ["PATH"]
"""
FILES = ("%t/a", "%t/b", "%t/c.x", "%t/sub/d")
SOURCES = (
    "echo one",
    "echo -n two",
    "echo 'three  blanks' \"and quotes\"",
    "printf 'x\\ny\\n'",
    "cat {file}",
    "cat %t/*.x",
    "cat < %t/c.*",
    "both",
    "both 2>&1",
    "both 2>&1 >/dev/null",
    "both 2> {file}",
    "not both 1",
    "not both",
    "both 1",
    "env WORD=set show-word",
    "env -u WORD show-word",
    "show-word",
    "echo %{{readfile:%t/word}}",
    "env PATH=%S/elsewhere only-there",
    "grep body %s",
    "%greet",
    "cat %S/beside",
    "sh -c 'ulimit -n; umask'",
    "printenv ONLY_THE_USERS",
)
FOR_BASH = (
    "WORD=first show-word",
    "echo $(cat {file}) `echo ticks`",
    "echo \"$KEPT\" '$KEPT' ${{WORD:-none}}",
    "(cd %t/sub && ls)",
    "for n in 1 2; do echo $n; done",
    "echo a{{1,2}}",
    "cat <(echo inner)",
    "if test -s {file}; then echo full; fi",
)
ALONE_FOR_BASH = ("KEPT=$(echo kept)", "export WORD=$KEPT-x", "twice() {{ echo 2; }}", "set -u")
FILTERS = ("", "", " | sort", " | tr a-z A-Z", " | grep o", " | tee {file}", " | not grep zzz")
SINKS = (" > {file}", " >> {file}", " &> {file}", " > {file} 2>&1")
OTHERS = ("true", "false", "cp {file} %t/b", "mv {file} %t/a", "test -s {file}", "rm -f %t/b")
ALONE = ("export WORD=exported", "cd %t/sub", "pushd %t && popd", "ulimit -n 50", "umask 77")
TOOLS = {
    "FileCheck": '/bin/cat > "$1.got"',
    "not": '! "$@"',
    "both": 'echo out; echo err >&2; exit "${1:-0}"',
    "show-word": 'echo "word: $WORD"',
}


def random_test(random, is_external):
    sources = SOURCES + FOR_BASH * 2 * is_external
    alone = ALONE + ALONE_FOR_BASH * is_external
    if is_external:
        sources = tuple(source for source in sources if "readfile" not in source)

    def some(choices):
        return random.choice(choices).format(file=random.choice(FILES))

    def command():
        return some(OTHERS) if random.random() < 0.4 else writer()

    def writer():
        source = some(sources)
        # lit's own `echo` cannot be redirected in every way, nor a pipeline write what it reads.
        # Under bash, lit's trace of a compound command would go where its errors do.
        is_limited = source.startswith(("echo", "%greet", "for ", "if ", "("))
        return source + some(SINKS[: 2 if is_limited else None]).replace("%t/", "%t/new-")

    lines = ["rm -rf %t && mkdir -p %t/sub", "echo -n read > %t/word"]
    lines += (f"echo start > {file}" for file in FILES)
    for _ in range(random.randrange(4)):
        chain = command()
        for _ in range(random.randrange(3)):
            chain += f" {random.choice(['&&', '||', ';'])} {command()}"
        lines.append(some(alone) if random.random() < 0.2 else chain)
    ending = random.choice(["cat %t/a %t/new*", "cat %t/a %t/b", some(sources)])
    lines.append(f"{ending}{some(FILTERS).replace('%t/', '%t/tee-')} | FileCheck %s")
    return "".join(f"; RUN: {line}\n" for line in lines) + "body\n"


@pytest.mark.parametrize("pipefail", [True, False])
@pytest.mark.parametrize("is_external", [False, True])
def test_generated_run_lines(bench, command, monkeypatch, is_external, pipefail):
    for name, script in TOOLS.items():
        bench.tool(name, script)
    bench.write("beside\n", "beside")
    bench.write("#!/bin/sh\necho found\n", "elsewhere/only-there").chmod(0o755)
    config = LIT_CONFIG.replace("IS_EXTERNAL", str(is_external)).replace("PIPEFAIL", str(pipefail))
    bench.write(config, "lit.cfg.py")
    random = Random(12 + pipefail)
    paths = [bench.write(random_test(random, is_external), f"t{n}.ll") for n in range(80)]
    search = f"{bench.folder / 'fake'}{os.pathsep}{os.environ['PATH']}"
    monkeypatch.setenv("PATH", search)
    monkeypatch.setenv("ONLY_THE_USERS", "leaked")
    lit = os.path.join(os.path.dirname(sys.executable), "lit")
    command(lit, "-o", "lit.json", *paths, env={"PATH": search})
    results = json.loads((bench.folder / "lit.json").read_text())["tests"]
    passes = {each["name"].partition(" :: ")[2]: each["code"] == "PASS" for each in results}
    assert 20 < sum(passes.values()) < 78

    for kept in bench.folder.glob("*.got"):
        kept.rename(kept.with_suffix(".lit"))

    workspace = Workspace(Setup(binaries=(("FileCheck", str(bench.folder / "fake/FileCheck")),)))
    for path in paths:
        test, project = files.read(str(path)), workspace.for_test(str(path))
        steps = project.read_script(test).steps
        with closing(project.shell(str(path), Pool(1))) as shell:
            run = TestRun(test, steps, shell)
            failures = run.rerun({step.line for step in steps})
            assert (not failures) == passes[path.name], (test.text, failures)
            if passes[path.name]:
                got = path.with_suffix(".ll.lit").read_text()
                [captured] = run.capture(check_runs(steps))
                assert not isinstance(captured, Problem), (test.text, captured)
                assert captured.output == got, test.text
