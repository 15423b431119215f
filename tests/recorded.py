"""Updates on recorded tool output. `python -m tests.recorded` records anew with LLVM 22."""

import json
import re
from contextlib import closing
from hashlib import sha256
from pathlib import Path

from checkgen.testfile.releases import Release
from checkgen.testfile.runs import check_runs
from checkgen.update.model import Answer, Job
from checkgen.update.plan import infer_kind, plan_runs
from checkgen.update.regenerate import base_options, regenerate
from utc.commands.request import Request
from utc.commands.update.session import Session
from utc.runner.project import Projects, Setup
from utc.runner.script import read_script
from utc.system import files
from utc.system.workers import Pool
from utc.toolchain.tools import require_llvm

FOLDER = Path(__file__).resolve().parent.parent / "fixtures" / "recorded"
TESTS = sorted(path for path in FOLDER.iterdir() if path.suffix not in (".json", ".expected"))


def replayed_job(test, recording):
    """The job for a test, with no tool run."""
    steps, release = read_script(test).steps, Release(recording["release"])
    commands = check_runs(steps)
    kind = infer_kind(commands, steps, test)
    options = base_options(test, kind, (), release)

    def ask(questions):
        return [Answer(*recording["answers"][_key(each)]) for each in questions]

    job = plan_runs(Job(test, kind, options, (), ask, release, commands=commands), ())
    outputs = zip(job.runs, recording["outputs"], strict=True)
    return job._replace(runs=[run._replace(output="\n".join(lines)) for run, lines in outputs])


def recording_of(path):
    return json.loads(Path(f"{path}.json").read_text())


def _key(question):
    return sha256(repr((question.stages, question.stdin)).encode()).hexdigest()[:12]


def _record(path, project):
    answers = {}
    with closing(project.shell(str(path), Pool())) as shell:
        session = Session(project, shell, Request())
        job = session.execute(session.plan(files.read(str(path)), None))

        def ask(questions):
            given = job.ask(questions)
            for question, answer in zip(questions, given, strict=True):
                answers[_key(question)] = answer._replace(stdout=_portable(answer.stdout))
            return given

        Path(f"{path}.expected").write_bytes(bytes(regenerate(job._replace(ask=ask)).test))
    outputs = [_portable(run.output).split("\n") for run in job.runs]
    recording = {"release": job.release.major, "outputs": outputs, "answers": answers}
    Path(f"{path}.json").write_text(json.dumps(recording, indent=1) + "\n")


def _portable(output):
    """Without this folder's path, clang's origin, and the indents of its syntax tree."""
    output = re.sub(r"(clang version \S+) \(.*?\)", r"\1", output.replace(f"{FOLDER}/", ""))
    return json.dumps(json.loads(output), separators=(",", ":")) if output[:1] == "{" else output


if __name__ == "__main__":
    projects = Projects(Setup(require_llvm(22, str(FOLDER))))
    for path in TESTS:
        _record(path, projects.for_test(str(path)))
