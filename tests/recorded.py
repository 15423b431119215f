"""Updates on recorded tool output. `python -m tests.recorded` records anew with LLVM 22."""

import json
import re
from contextlib import closing
from hashlib import sha256
from pathlib import Path

from checkgen.repair.generated.model import Answer, Job
from checkgen.repair.generated.plan import infer_kind, plan_runs
from checkgen.repair.generated.regenerate import base_options, regenerate
from checkgen.testfile.releases import Release
from checkgen.testfile.runs import check_runs
from utc.pipeline.repairers.generated.jobs import Planner, with_outputs
from utc.pipeline.request import Request
from utc.runner.project import Workspace
from utc.runner.script import read_script
from utc.runner.testrun import TestRun
from utc.system import files
from utc.system.workers import Pool
from utc.workspace.config import Setup
from utc.workspace.tools import require_llvm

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
    return sha256(
        repr(([stage.words for stage in question.stages], question.stdin)).encode()
    ).hexdigest()[:12]


def _record(path, project):
    answers = {}
    with closing(project.shell(str(path), Pool())) as shell:
        test = files.read(str(path))
        run = TestRun(test, project.read_steps(test), shell)
        job = with_outputs(Planner(run, None, project, Request()).plan(run), run)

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
    workspace = Workspace(Setup(require_llvm(22, str(FOLDER))))
    for path in TESTS:
        _record(path, workspace.for_test(str(path)))
