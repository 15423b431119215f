"""Machine IR from llc."""

from collections import Counter

from checkgen.update.dialects.mir.dialect import Mir
from checkgen.update.kinds import last_stage_runs
from checkgen.update.layouts.mir_source import mir_layout
from checkgen.update.model import Body, Job, Kind, Source
from checkgen.update.splice import regenerate_functions


def _regenerate(job: Job, source: Source) -> Body:
    """This kind tries the most widely shared prefix first, whatever a RUN line's order."""
    uses = Counter(prefix for run in job.runs for prefix in run.prefixes)
    runs = [
        run._replace(prefixes=tuple(sorted(run.prefixes, key=lambda prefix: -uses[prefix])))
        for run in job.runs
    ]
    return regenerate_functions(mir_layout, job._replace(runs=runs), source)


KIND = Kind(
    name="mir",
    tool="llc",
    flags=("--print-fixed-stack",),
    dialect=Mir,
    regenerate=_regenerate,
    manages=lambda stages, options: len(stages) == 1 and last_stage_runs(stages, "llc"),
    lists_unused_prefixes=False,
    keeps_outdated_header=True,
)
