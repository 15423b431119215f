"""Judges the output of a RUN line, by what sort of code it is."""

from collections.abc import Collection
from dataclasses import replace

from checkgen.behaviour.cpu.cpus import cpu_of
from checkgen.behaviour.cpu.executor import Assembly
from checkgen.behaviour.cpu.machine import Host
from checkgen.behaviour.emitted import Emitted, validate_emitted
from checkgen.behaviour.passes import read_options
from checkgen.behaviour.ptx.executor import Ptx
from checkgen.behaviour.runs import Backend, Reference
from checkgen.behaviour.validate import validate_ir
from checkgen.behaviour.verdict import Verdict


def verdicts(
    reference: Reference,
    output: str,
    functions: Collection[str],
    host: Host | None = None,
    earlier: str = "",
) -> list[Verdict]:
    """A CPU's assembly needs a `host`. What `earlier` assembly did wrong alike is let pass."""
    source, options, backend = reference.source, reference.options, reference.backend
    if reference.reason:
        return reference.unknown(functions)
    if backend:
        code, pipeline = _emitted(output, backend, host), read_options(options)
        old = _emitted(earlier, backend, host) if earlier else None
        found = validate_emitted(source, code, functions, pipeline, backend.stage.args, old)
    else:
        found = validate_ir(source, output, functions=functions, options=options)
    return [replace(verdict, run_line=reference.run_line) for verdict in found]


def _emitted(text: str, backend: Backend, host: Host | None) -> Emitted:
    if cpu := cpu_of(backend.triple):
        assert host
        return Assembly(text, cpu, host, backend.stage.args)
    return Ptx(text, any("nvptx-short-ptr" in word for word in backend.stage.args))
