"""utc's shell gives FileCheck what lit's gives it, and fails where lit's fails."""

import json
import os
import sys
from contextlib import closing
from random import Random

from checkgen.problems import Problem
from checkgen.testfile.runs import check_runs
from utc.runner.execute import Execution
from utc.runner.judge import Judge
from utc.runner.project import Projects, Setup
from utc.system import files
from utc.system.workers import Pool

LIT_CONFIG = """
import os, lit.formats
config.name = "shell"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll"]
config.environment["PATH"] = os.environ["PATH"]
config.substitutions.append(("FileCheck", "keep-input"))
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
)
FILTERS = ("", "", " | sort", " | tr a-z A-Z", " | grep o", " | tee {file}", " | not grep zzz")
SINKS = (" > {file}", " >> {file}", " &> {file}", " > {file} 2>&1")
OTHERS = ("true", "false", "cp {file} %t/b", "mv {file} %t/a", "test -s {file}", "rm -f %t/b")
ALONE = ("export WORD=exported", "cd %t/sub", "pushd %t && popd")
TOOLS = {
    "keep-input": '/bin/cat > "$1.got"',
    "both": 'echo out; echo err >&2; exit "${1:-0}"',
    "show-word": 'echo "word: $WORD"',
}


def random_test(random):
    def some(choices):
        return random.choice(choices).format(file=random.choice(FILES))

    def command():
        return some(OTHERS) if random.random() < 0.4 else writer()

    def writer():
        source = some(SOURCES)
        # lit's own `echo` cannot be redirected in every way, nor a pipeline write what it reads.
        return source + some(SINKS[: 2 if source.startswith("echo") else None]).replace(
            "%t/", "%t/new-"
        )

    lines = ["rm -rf %t && mkdir -p %t/sub", "echo -n read > %t/word"]
    lines += (f"echo start > {file}" for file in FILES)
    for _ in range(random.randrange(4)):
        chain = command()
        for _ in range(random.randrange(3)):
            chain += f" {random.choice(['&&', '||', ';'])} {command()}"
        lines.append(some(ALONE) if random.random() < 0.2 else chain)
    ending = random.choice(["cat %t/a %t/new*", "cat %t/a %t/b", some(SOURCES)])
    lines.append(f"{ending}{some(FILTERS).replace('%t/', '%t/tee-')} | FileCheck %s")
    return "".join(f"; RUN: {line}\n" for line in lines) + "body\n"


def test_generated_run_lines(bench, command, monkeypatch):
    for name, script in TOOLS.items():
        bench.tool(name, script)
    bench.tool("FileCheck", "cat >/dev/null")
    bench.write("#!/bin/sh\necho found\n", "elsewhere/only-there").chmod(0o755)
    bench.write(LIT_CONFIG, "lit.cfg.py")
    random = Random(12)
    paths = [bench.write(random_test(random), f"t{n}.ll") for n in range(120)]
    search = f"{bench.folder / 'fake'}{os.pathsep}{os.environ['PATH']}"
    monkeypatch.setenv("PATH", search)
    lit = os.path.join(os.path.dirname(sys.executable), "lit")
    command(lit, "-o", "lit.json", *paths, env={"PATH": search})
    results = json.loads((bench.folder / "lit.json").read_text())["tests"]
    passes = {each["name"].partition(" :: ")[2]: each["code"] == "PASS" for each in results}
    assert 30 < sum(passes.values()) < 110

    projects = Projects(Setup(binaries=(("FileCheck", str(bench.folder / "fake/FileCheck")),)))
    for path in paths:
        test, project = files.read(str(path)), projects.for_test(str(path))
        steps = project.read_script(test).steps
        with closing(project.shell(str(path), Pool(1))) as shell:
            execution = Execution(shell, steps)
            failures = Judge(steps, test, execution).run_anew(test, {step.line for step in steps})
            assert (not failures) == passes[path.name], (test.text, failures)
            if passes[path.name]:
                [captured] = execution.capture(check_runs(steps))
                assert not isinstance(captured, Problem), (test.text, captured)
                assert captured.output == path.with_suffix(".ll.got").read_text(), test.text
