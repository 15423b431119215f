"""The review for scripts."""

import json

from checkgen.review import ranking
from checkgen.review.model import Comparison, Cost, FileReview, Flag, FunctionReview, Review


def render(review: Review) -> str:
    groups = [
        {
            "id": group.id,
            "summary": group.summary,
            "functions": group.functions,
            "lines": group.lines,
            "changes_constant": group.changes_constant,
            "example": {
                "path": group.path,
                "function": group.function,
                "before": group.example.old,
                "after": group.example.new,
            },
        }
        for group in review.groups
    ]
    grouped = {group.summary for group in review.groups}
    files = [_file(file, grouped) for file in review.files]
    unknown = [file.path for file in review.files if file.not_understood]
    totals = list(map(_total, ranking.totals(review)))
    report = {"files": files, "groups": groups, "totals": totals, "not_understood": unknown}
    return json.dumps(report) + "\n"


def _total(total: ranking.Total) -> dict[str, object]:
    found: dict[str, object] = total._asdict()
    del found["before"], found["after"]
    for measure, before, after in zip(Cost._fields, total.before, total.after, strict=True):
        found |= {f"{measure}_before": before, f"{measure}_after": after}
    return found


def _file(file: FileReview, grouped: set[str]) -> dict[str, object]:
    return {
        "path": file.path,
        "old_path": file.old_path,
        "status": file.status,
        **_flags(file.flags),
        "not_understood": file.not_understood or None,
        "functions": [_function(function, grouped) for function in file.functions],
    }


def _function(function: FunctionReview, grouped: set[str]) -> dict[str, object]:
    edits = (edit for each in function.comparisons for row in each.rows for edit in row.edits)
    return {
        "name": function.name,
        "line": function.line,
        "class": function.change,
        **_flags(function.flags),
        "folded": function.folded,
        "equivalent": function.equivalent,
        "groups": [edit for edit in dict.fromkeys(edits) if edit in grouped],
        "runs": [_comparison(each) for each in function.comparisons],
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
        "flag_details": [{"flag": flag.name, "detail": flag.detail} for flag in flags],
    }
