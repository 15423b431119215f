"""Show the verdicts of `utc validate`: as text, JSON or annotations."""

import json
import sys
from collections import Counter
from collections.abc import Sequence

from checkgen.words import counted, printable
from utc.commands.update import FileResult
from utc.commands.validate import ValidateResult
from utc.report.behaviour import functions_as_json, listed, tally
from utc.report.github import print_annotations
from utc.report.terminal import say
from utc.report.update import print_message, with_skips_counted

_MOST_REASONS = 8


def report_verdicts(results: Sequence[ValidateResult], style: str, verbose: bool) -> None:
    plain = [
        FileResult(result.path, "skipped" if result.status == "skipped" else "", result.messages)
        for result in results
    ]
    told = with_skips_counted(plain, failures=())
    for result in told:
        for message in result.messages:
            print_message(message, result.path)
    if style == "json":
        print(json.dumps({"tests": list(map(_as_json, results))}, indent=2))
        return
    if style == "github":
        print_annotations((result.path, message) for result in told for message in result.messages)
    for path, _, _, functions in results if verbose else ():
        for line in listed(path, functions):
            print(line)
    sys.stdout.flush()
    say(printable(_summary(results, verbose)))


def _summary(results: Sequence[ValidateResult], verbose: bool) -> str:
    functions = [function for result in results for function in result.functions]
    judged = sum(result.status != "skipped" for result in results)
    size = f"{counted(len(functions), 'function')} in {counted(judged, 'test')}"
    counts = tally(function.behaviour for function in functions)
    lines = [f"{size}: {counts}." if functions else f"{size}."]
    reasons = Counter(function.detail for function in functions if function.behaviour == "unknown")
    for reason, count in () if verbose else reasons.most_common(_MOST_REASONS):
        lines.append(f"  {count:,} not checked: {reason}")
    if len(reasons) > _MOST_REASONS and not verbose:
        lines.append("  -v gives the other reasons.")
    return "\n".join(lines)


def _as_json(result: ValidateResult) -> dict[str, object]:
    return {
        "path": result.path,
        "status": result.status,
        "messages": [message.render(result.path) for message in result.messages],
        "functions": functions_as_json(result.functions),
    }
