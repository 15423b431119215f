"""The review for scripts."""

import json

from checkgen.behaviour.wording import detail
from checkgen.review import ranking
from checkgen.review.flags import Flag
from checkgen.review.lines.general import changes_constant
from checkgen.review.results import Comparison, Cost, FileReview, FunctionReview, Group, Review
from utc.report.wording import flag_detail, rewrite_text


def render(review: Review) -> str:
    groups = list(map(_group, review.groups))
    summaries = {group.id: rewrite_text(group.rewrite) for group in review.groups}
    files = [_file(file, summaries) for file in review.files]
    unknown = [file.path for file in review.files if file.not_understood]
    totals = list(map(_total, ranking.totals(review)))
    report = {"files": files, "groups": groups, "totals": totals, "not_understood": unknown}
    return json.dumps(report) + "\n"


def _group(group: Group) -> dict[str, object]:
    example = group.example
    return {
        "id": group.id,
        "summary": rewrite_text(group.rewrite),
        "functions": group.functions,
        "lines": group.lines,
        "changes_constant": changes_constant(group.rewrite),
        "example": {
            "path": example.path,
            "function": example.function,
            "before": example.rows[0].old,
            "after": example.rows[0].new,
        },
    }


def _total(total: ranking.Total) -> dict[str, object]:
    found: dict[str, object] = total._asdict()
    del found["before"], found["after"]
    for measure, before, after in zip(Cost._fields, total.before, total.after, strict=True):
        found |= {f"{measure}_before": before, f"{measure}_after": after}
    return found


def _file(file: FileReview, summaries: dict[str, str]) -> dict[str, object]:
    return {
        "path": file.path,
        "old_path": file.old_path,
        "status": file.status,
        **_flags(file.flags),
        "not_understood": file.not_understood or None,
        "functions": [_function(function, summaries) for function in file.functions],
    }


def _function(function: FunctionReview, summaries: dict[str, str]) -> dict[str, object]:
    return {
        "name": function.name,
        "line": function.line,
        "class": function.change,
        **_flags(function.flags),
        "folded": function.folded,
        "equivalent": function.equivalent,
        "behaviour": function.verdict.behaviour,
        "detail": detail(function.verdict),
        "groups": [summaries[id] for id in function.groups],
        "runs": [_comparison(comparison) for comparison in function.comparisons],
    }


def _comparison(comparison: Comparison) -> dict[str, object]:
    return {
        "run_lines": comparison.run_lines,
        "prefixes": comparison.prefixes,
        "class": comparison.change,
        "opcodes_removed": dict(comparison.opcodes_removed),
        "opcodes_added": dict(comparison.opcodes_added),
        "instructions_before": comparison.instructions[0],
        "instructions_after": comparison.instructions[1],
    }


def _flags(flags: tuple[Flag, ...]) -> dict[str, object]:
    return {
        "flags": list(dict.fromkeys(flag.name for flag in flags)),
        "flag_details": [{"flag": flag.name, "detail": flag_detail(flag)} for flag in flags],
    }
