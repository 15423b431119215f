"""Compile every function of a module, though some of them fail, in few runs of the compiler.

The whole module goes first. When that fails, the functions that the compiler blames are set
aside, and what it had finished is kept. Only an error that names nothing is found by bisection.
"""

import signal
from collections.abc import Sequence
from typing import Literal, NamedTuple

from checkgen.atomics.classify import is_atomic
from checkgen.code.requests import requests_of
from checkgen.code.triples import unknown_settings
from checkgen.lowering.bisect import bisect
from checkgen.lowering.blame import Blame, Diagnostic, read_blame
from checkgen.lowering.subset import Module
from utc.commands.lowering.compiler import Compiler
from utc.runner.shell import Piped
from utc.system.process import text_of

# A crash wastes the work on the rest of its batch, and the markers take quadratic time; but each
# batch costs a start of the compiler.
_BATCH_SIZE = 64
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
    blame = blame or read_blame(text_of(piped.stderr), piped.status < 0)
    parsing = next((error for error in blame.errors if error.line), None)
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
        self._waiting: list[str] = []
        self._broken: Failure | None = None
        self._nameless = Failure("error", "")
        """The latest failure that named no function."""
        self._sound = False
        """Whether the module is known to compile without its functions."""
        self._marking = False
        """Whether a failure has named no function, so that markers are worth their time."""

    def finish(self) -> Compiled:
        names = list(self._module.functions)
        whole = self._run(names)
        self._settle(names, whole)
        while self._waiting and not self._broken:
            batch, self._waiting = self._waiting[:_BATCH_SIZE], self._waiting[_BATCH_SIZE:]
            self._settle(batch, self._run(batch))
        if whole.failed and not self._failures:
            self._broken = self._broken or failure_of(whole)
        if self._broken:
            self._bodies, self._failures = {}, dict.fromkeys(names, self._broken)
        output = "" if whole.failed else text_of(whole.stdout)
        unknown = unknown_settings(text_of(whole.stderr))
        return Compiled(self._bodies, self._failures, self._triple, output, self._broken, unknown)

    def _run(self, batch: Sequence[str]) -> Piped:
        return self._compiler.run(self._module.only(batch), self._marking and len(batch) > 1)

    def _settle(self, batch: Sequence[str], piped: Piped) -> None:
        for name in bisect(self._learn(batch, piped), self._attempt):
            self._failures[name] = self._nameless

    def _attempt(self, batch: Sequence[str]) -> Sequence[str]:
        return self._learn(batch, self._run(batch))

    def _learn(self, batch: Sequence[str], piped: Piped) -> Sequence[str]:
        """Record what one run shows, and queue the functions that it leaves open.

        Returns the suspects for a failure that names no function.
        """
        if not piped.failed:
            self._sound = True
            self._keep(batch, self._cut(piped))
            return ()
        blame = read_blame(text_of(piped.stderr), piped.status < 0)
        if len(piped.outputs) > 1:  # Line numbers refer to an earlier stage's output.
            blame = blame._replace(errors=[error._replace(line=0) for error in blame.errors])
        finished = self._cut(piped) if len(piped.outputs) == len(self._compiler.stages) else {}
        if finished and (blame.fatal or len(finished) < len(batch)):
            finished.popitem()  # The output may break off in the middle of it.
        if len(batch) > 1 and not self._marking and blame.has_orphans:
            self._marking = True
            if blame.fatal or not (errors := self._find_owners(blame.errors, finished)):
                self._waiting[:0] = batch
                return ()
            blame = blame._replace(errors=errors)
        if self._record_culprits(set(batch), blame, piped) and len(batch) > 1:
            self._keep(batch, finished)
        rest = [name for name in batch if name not in self._failures and name not in self._bodies]
        if not self._failures.keys().isdisjoint(batch):
            self._waiting[:0] = rest
            return ()
        if len(rest) == 1 < len(batch):
            return self._attempt(rest)
        return self._narrow(rest, blame, piped)

    def _find_owners(self, errors: list[Diagnostic], bodies: dict[str, str]) -> list[Diagnostic]:
        """The same errors, each with its function; or nothing.

        The expander drops what it refuses, so only functions that lost an atomic are tried.
        """
        suspects = [name for name, body in bodies.items() if self._has_lost_an_atomic(name, body)]
        suspected = set(suspects)
        found = [error for error in errors if error.function and error.function not in suspected]
        quick, size = self._compiler.up_to_expander(), 2 * _BATCH_SIZE
        for start in range(0, len(suspects), size):
            piped = quick.run(self._module.only(suspects[start : start + size]), marked=True)
            found += read_blame(text_of(piped.stderr), piped.status < 0).errors
        same = sorted(error.text for error in found) == sorted(error.text for error in errors)
        return found if same and all(error.function for error in found) else []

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

    def _narrow(self, batch: list[str], blame: Blame, piped: Piped) -> Sequence[str]:
        """Before bisecting, try the module without functions, and the one that was started last."""
        if not self._sound:
            bare = self._compiler.run(self._module.only(()) + _HARMLESS_FUNCTION)
            if bare.failed:
                self._broken = failure_of(bare)
                return ()
            self._sound = True
        self._nameless = failure_of(piped, blame)
        if len(batch) == 1 or (suspect := blame.last_started) not in batch:
            return batch
        self._settle([suspect], self._run([suspect]))
        batch.remove(suspect)
        if suspect in self._failures:
            self._waiting[:0] = batch
            return ()
        return batch if len(batch) > 1 else self._attempt(batch)

    def _has_lost_an_atomic(self, name: str, body: str) -> bool:
        asked = requests_of(self._module.source(name).split("\n"))
        kept = filter(is_atomic, body.split("\n"))
        return any(next(kept, None) is None for request in asked if request.family != "fence")

    def _cut(self, piped: Piped) -> dict[str, str]:
        if not piped.stdout:
            return {}
        return self._compiler.cut(text_of(piped.stdout), self._triple, self._module.functions)

    def _keep(self, batch: Sequence[str], bodies: dict[str, str]) -> None:
        self._bodies |= {n: bodies[n] for n in batch if n in bodies and n not in self._failures}
