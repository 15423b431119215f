"""Write a result's new text. `--check` and `--diff` stop just before."""

import os

from checkgen.problems import Problem
from utc.pipeline.request import Request
from utc.pipeline.result import Result
from utc.system import files


def write(result: Result, request: Request) -> Result:
    path, old, new = result.path, result.old, result.new
    if new is None:
        return result
    if request.write:
        is_new_file = not old and not os.path.exists(path)
        try:
            warnings = files.replace(path, new, None if is_new_file else old)
        except Problem as problem:
            messages = (*result.messages, problem.message)
            return result._replace(outcome="error", messages=messages, decisions={})
        result = result._replace(messages=(*result.messages, *warnings))
    diff = files.unified_diff(path, old, new) if request.want_diff else ""
    return result._replace(is_written=request.write, diff=diff)
