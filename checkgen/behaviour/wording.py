"""The words for what is known about a function's behaviour."""

from checkgen.behaviour.verdict import Act, Counterexample, Reason, Verdict
from checkgen.words import counted, visible

_REASONS: dict[Reason | None, str] = {
    "input": "the input is not LLVM IR from this test",
    "output": "{} prints nothing here that is run",
    "target": "code for {} is not run",
    "tool": "{} stands between the test and FileCheck",
    "incomplete": "the checks do not show the whole function",
    "unnamed arguments": "the checks do not tell which argument each variable stands for",
    "cosmetic": "only names or prefixes changed",
    "pass": "{} is not known to keep behaviour",
    "whole module": "{} may rely on the rest of the module",
    "missing": "the output does not define it",
    "signature": "its signature changed",
    "unsupported": "not modelled: {}",
    "opaque": "the result depends on {}, which is not modelled",
    "undefined": "too few inputs are defined",
    "undecided": "too few inputs could be judged: {}",
}
_ACTS = {
    "returns": "returns {value}",
    "undefined": "is undefined: it {value}",
    "exits": "does not return",
    "loops": "loops for ever",
    "calls": "calls {value}",
    "makes no call": "does not",
    "stores": "leaves {value} at {place}",
    "stores before call": "has {value} at {place} when it makes a call",
}


def detail(verdict: Verdict) -> str:
    """The counterexample, the method, or the reason why nothing is known."""
    if verdict.counterexample:
        example = visible(_counterexample(verdict.function, verdict.counterexample))
        return (
            f"{example}; the old checks were wrong in the same way"
            if verdict.was_wrong
            else example
        )
    lines = ", ".join(map(str, verdict.passed_over))
    caveat = f"; not checked under RUN line {lines}" if lines else ""
    if verdict.behaviour == "proved":
        return f"agrees on every defined input ({verdict.inputs}){caveat}"
    if verdict.behaviour == "tested":
        return f"agrees on {counted(verdict.inputs, 'input')}{caveat}"
    return visible(_REASONS[verdict.reason].format(verdict.subject))


def _counterexample(function: str, example: Counterexample) -> str:
    call = f"@{function}({', '.join(example.arguments)})"
    sentence = f"{call} {_act(example.source)}, and now {_act(example.target)}"
    circumstances = [f"{origin} is {value}" for origin, value in example.given]
    if example.contended:
        circumstances.append("another thread writes in between")
    return f"{sentence}, when {' and '.join(circumstances)}" if circumstances else sentence


def _act(act: Act) -> str:
    return _ACTS[act.kind].format(value=act.value, place=act.place).rstrip()
