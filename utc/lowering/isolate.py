"""Compile every function of a module, though some of them fail, in few runs of the compiler.

The whole module goes first. When that fails, the functions that the compiler blames are set
aside, and what it had finished is kept. Only an error that names nothing is found by bisection.
"""

import signal
from collections.abc import Sequence
from typing import Literal, NamedTuple

from checkgen.atomics.blame import Blame, read_blame, unknown_settings
from checkgen.atomics.subset import Module
from utc.lowering.compiler import Compiler
from utc.shell import Piped

# A crash wastes the work on the rest of its batch, and a new batch costs a start of the compiler.
_BATCH_AFTER_A_CRASH = 64
# Each marker walks the whole module, which is too slow for a very large one.
_MOST_MARKED = 2000
_HARMLESS_FUNCTION = "\ndefine void @utc_probe() {\n  ret void\n}\n"


class Failure(NamedTuple):
    kind: Literal["error", "crash"]
    message: str
    line: int = 0
    """The module's line that does not parse, if that is the cause."""


class Compiled(NamedTuple):
    bodies: dict[str, str]
    """The output for each function that compiles."""
    failures: dict[str, Failure]
    triple: str
    output: str
    """All of the output, if no function failed."""
    broken: Failure | None
    """A failure that is no function's fault, such as an unknown option."""
    unknown_settings: list[str]


def compile_each(module: Module, compiler: Compiler) -> Compiled:
    return _Search(module, compiler).finish()


def failure_of(piped: Piped, blame: Blame | None = None) -> Failure:
    """What a failed run says about its input as a whole."""
    blame = blame or read_blame(_text(piped.stderr), piped.status < 0)
    parsing = next((each for each in blame.errors if each.line), None)
    if piped.status < 0:
        words = blame.fatal.text if blame.fatal else ""
        return Failure("crash", words or signal.strsignal(-piped.status) or "killed")
    if parsing:
        return Failure("error", parsing.text, parsing.line)
    return Failure("error", blame.summary or f"exit status {piped.status}")


class _Search:
    def __init__(self, module: Module, compiler: Compiler) -> None:
        self._module, self._compiler = module, compiler
        self._triple = compiler.triple(module.triple)
        self._bodies: dict[str, str] = {}
        self._failures: dict[str, Failure] = {}
        self._broken: Failure | None = None
        self._sound = False
        """Whether the module is known to compile without its functions."""

    def finish(self) -> Compiled:
        names = list(self._module.functions)
        whole = self._run(names)
        pending = self._learn(names, whole)
        while pending and not self._broken:
            if batch := [name for name in pending.pop() if name not in self._failures]:
                pending += self._learn(batch, self._run(batch))
        if whole.failed and not self._failures:
            self._broken = self._broken or failure_of(whole)
        if self._broken:
            self._bodies, self._failures = {}, dict.fromkeys(names, self._broken)
        output = "" if whole.failed else _text(whole.stdout)
        unknown = unknown_settings(_text(whole.stderr))
        return Compiled(self._bodies, self._failures, self._triple, output, self._broken, unknown)

    def _run(self, batch: Sequence[str]) -> Piped:
        return self._compiler.run(self._module.only(batch), 1 < len(batch) <= _MOST_MARKED)

    def _learn(self, batch: list[str], piped: Piped) -> list[list[str]]:
        """Record what one run shows; return the batches that are still to be compiled."""
        if not piped.failed:
            self._sound = True
            self._keep(batch, self._cut(piped))
            return []
        blame = read_blame(_text(piped.stderr), piped.status < 0)
        if len(piped.outputs) > 1:  # Line numbers refer to an earlier stage's output.
            blame = blame._replace(errors=[each._replace(line=0) for each in blame.errors])
        explained = self._record_culprits(set(batch), blame, piped)
        if explained and len(batch) > 1 and len(piped.outputs) == len(self._compiler.stages):
            finished = self._cut(piped)
            if finished and (blame.fatal or len(finished) < len(batch)):
                finished.popitem()  # The output may break off in the middle of it.
            self._keep(batch, finished)
        rest = [name for name in batch if name not in self._failures and name not in self._bodies]
        if not self._failures.keys().isdisjoint(batch):
            size = _BATCH_AFTER_A_CRASH
            return [rest[start : start + size] for start in range(0, len(rest), size)]
        if len(rest) == 1 < len(batch):
            return [rest]
        return self._narrow(rest, blame, piped)

    def _record_culprits(self, batch: set[str], blame: Blame, piped: Piped) -> bool:
        """Record the functions that are certainly at fault. False if some error has no owner."""
        explained = bool(blame.errors or blame.fatal)
        for text, name, line in blame.errors:
            function = self._module.function_at(line) if line else None
            # An error on a `define` line may be the missing brace of the function above.
            if function and line > function.line:
                name = function.name
            if name in batch:
                self._failures.setdefault(name, Failure("error", text, line))
            else:
                explained = False
        if blame.fatal and blame.fatal.function in batch:
            crash = failure_of(piped, blame) if piped.status < 0 else None
            self._failures[blame.fatal.function] = crash or Failure("error", blame.fatal.text)
        return explained

    def _narrow(self, batch: list[str], blame: Blame, piped: Piped) -> list[list[str]]:
        """Look for the owner of a failure that names no function."""
        if not self._sound:
            bare = self._compiler.run(self._module.only(()) + _HARMLESS_FUNCTION)
            if bare.failed:
                self._broken = failure_of(bare)
                return []
            self._sound = True
        if len(batch) == 1:
            self._failures[batch[0]] = failure_of(piped, blame)
            return []
        if (suspect := blame.last_started) in batch:
            self._learn([suspect], self._run([suspect]))
            batch = [name for name in batch if name != suspect]
            if suspect in self._failures:
                return [batch[_BATCH_AFTER_A_CRASH:], batch[:_BATCH_AFTER_A_CRASH]]
        return [batch[len(batch) // 2 :], batch[: len(batch) // 2]]

    def _cut(self, piped: Piped) -> dict[str, str]:
        if not piped.stdout:
            return {}
        return self._compiler.cut(_text(piped.stdout), self._triple, self._module.functions)

    def _keep(self, batch: Sequence[str], bodies: dict[str, str]) -> None:
        self._bodies |= {n: bodies[n] for n in batch if n in bodies and n not in self._failures}


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")
