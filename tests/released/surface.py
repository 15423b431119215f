"""Describe what the installed utc offers to users, as facts of one line each.

A later release may add facts, and must keep these. To pin a release, run this file with the Python
in which that release is installed: `python tests/released/surface.py LLVM_BIN`. It knows utc by
its public names alone, so it runs on any release.
"""

import argparse
import inspect
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path
from types import MethodType, UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints
from unittest import mock

import utc.api
import utc.litsuite
import utc.review

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures" / "released"

# The values of these fields are words that scripts compare with.
ENUMERATED_FIELDS = ("status", "outcome", "severity", "class", "ptxas")
# The keys of these are data, not fields.
COUNTER_FIELDS = ("opcodes_removed", "opcodes_added")


def pinned(topic):
    return json.loads((FIXTURES / f"{topic}.json").read_text())


def command_facts():
    """Every console script, command, flag, choice and pre-commit hook."""
    for script in distribution("utc-checkgen").entry_points.select(group="console_scripts"):
        yield from _parser_facts(script, [script.name])
    hooks = Path(utc.__file__).parent.with_name(".pre-commit-hooks.yaml").read_text()
    yield from (f"pre-commit hook {name}" for name in re.findall(r"^- id: (\S+)", hooks, re.M))


def _parser_facts(script, words):
    name = " ".join(words)
    yield name
    for action in _parser_behind_help(script, words)._actions:
        if isinstance(action.choices, dict):
            for command in action.choices:
                yield from _parser_facts(script, [*words, command])
            continue
        for flag in action.option_strings or ["OPERAND"]:
            yield from (f"{name} {flag} takes {count}" for count in _value_counts(action))
            yield from (f"{name} {flag} accepts {choice}" for choice in action.choices or ())
            if action.choices and action.default:
                yield f"{name} {flag} defaults to {action.default}"


def _parser_behind_help(script, words):
    """The parser that answers `--help`, which also has the flags that the help hides."""
    with (
        mock.patch.object(argparse.ArgumentParser, "print_help", autospec=True) as print_help,
        mock.patch.object(sys, "argv", [*words, "--help"]),
        mock.patch("signal.signal"),  # The caller keeps its own handlers.
        suppress(SystemExit),
    ):
        script.load()()
    return print_help.call_args.args[0]


def _value_counts(action):
    none, one, several = "no value", "one value", "several values"
    counts = {0: [none], 2: [several], None: [one], "?": [none, one], "+": [one, several]}
    return (counts | {"*": [none, one, several]})[action.nargs]


def python_facts():
    """The public names, how they can be called, and all that their results hold."""
    public = {utc.api: utc.api.__all__, utc.review: utc.review.__all__, utc.litsuite: ["configure"]}
    for module, names in public.items():
        for name in names:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isfunction(value):
                yield from _signature_facts(path, value)
                yield f"{path} returns {_type_name(get_type_hints(value)['return'])}"
            elif issubclass(value, Exception):
                yield from _signature_facts(path, value)
                yield from (f"{path}.{attribute}" for attribute in vars(value("a cause")))
            elif module is utc.api:
                yield from _field_facts(path, value)
            else:
                yield f"{path} is utc.api.{name}: {value is getattr(utc.api, name)}"


def _signature_facts(path, function):
    signature = inspect.signature(function)
    for position, parameter in enumerate(signature.parameters.values()):
        name = parameter.name
        if parameter.kind is not parameter.POSITIONAL_ONLY:
            yield f"{path} takes {name} by keyword"
        if parameter.kind is not parameter.KEYWORD_ONLY:
            yield f"{path} takes {name} at position {position}"
        if parameter.default is not parameter.empty:
            yield f"{path} has the default {name}={parameter.default!r}"
    for count in range(len(signature.parameters) + 1):
        with suppress(TypeError):
            signature.bind(*range(count))
            yield f"{path} can be called with its first {count} arguments"


def _field_facts(path, hint):
    """Types that are not exported are known by the way to them, so they may be renamed."""
    if get_origin(hint) is Literal:
        yield from (f"{path} may be {value!r}" for value in get_args(hint))
    elif hasattr(hint, "_fields"):
        for field, inner in _attributes(hint).items():
            yield f"{path}.{field} exists"
            yield from _field_facts(f"{path}.{field}", inner)
        for name, method in inspect.getmembers(hint, inspect.isfunction):
            if not name.startswith("_"):
                yield from _signature_facts(f"{path}.{name}", MethodType(method, hint))
    elif get_origin(hint) in (list, tuple):
        for inner in get_args(hint):
            yield from _field_facts(f"{path}[]", inner) if inner is not ... else ()
    elif get_origin(hint) in (Union, UnionType):
        for inner in get_args(hint):
            yield from _field_facts(path, inner)
    else:
        yield f"{path} has the type {hint.__name__}"


def _attributes(record):
    """A field may become a property, and fields may change places."""
    properties = inspect.getmembers(record, lambda member: isinstance(member, property))
    computed = {name: get_type_hints(member.fget)["return"] for name, member in properties}
    return get_type_hints(record) | computed


def _type_name(hint):
    return re.sub(r"<class '|'>|\w+\.", "", str(hint))


def call_facts(call, scratch, llvm_bin):
    """The exit status of a command, and the fields of its JSON."""
    folder = shutil.copytree(FIXTURES / "calls", scratch / "calls")
    search = os.pathsep.join([str(Path(sys.executable).parent), str(llvm_bin), os.environ["PATH"]])
    env = {name: value for name, value in os.environ.items() if not name.startswith("UTC_")}
    env |= {"PATH": search, "REAL_LLVM": str(llvm_bin)}
    done = subprocess.run(call, shell=True, cwd=folder, env=env, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    yield f"exits {done.returncode}"
    if "--format json" in call:
        yield from _json_facts("", json.loads(done.stdout))


def _json_facts(path, value):
    field = path.rpartition(".")[2]
    shown = repr(value) if field in ENUMERATED_FIELDS else type(value).__name__
    yield f"{path or '.'} is {shown}"
    if isinstance(value, list):
        for member in value:
            yield from _json_facts(f"{path}[]", member)
    elif isinstance(value, dict):
        for key, member in value.items():
            yield from _json_facts(f"{path}.{'*' if field in COUNTER_FIELDS else key}", member)


def _pin(llvm_bin):
    results = {}
    for call in (FIXTURES / "calls" / "calls.sh").read_text().splitlines():
        if call and not call.startswith("#"):
            with tempfile.TemporaryDirectory() as scratch:
                results[call] = sorted(set(call_facts(call, Path(scratch), llvm_bin)))
    topics = {"commands": [*command_facts()], "python": [*python_facts()], "results": results}
    for topic, facts in topics.items():
        (FIXTURES / f"{topic}.json").write_text(json.dumps(facts, indent=1) + "\n")


if __name__ == "__main__":
    _pin(Path(sys.argv[1]).resolve())
