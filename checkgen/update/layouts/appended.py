"""`--include-generated-funcs`: all checks at the end of the file."""

from checkgen.filecheck.directives import check_prefix
from checkgen.update.layouts.loose import LooseChecks
from checkgen.update.layouts.overlooked import overlooked_functions
from checkgen.update.merge import Outputs
from checkgen.update.model import Appendix, GlobalsSite, Job, Placed, Source
from checkgen.update.repairs import Repair


def appended_layout(
    job: Job, source: Source, table: Outputs, marker: str, with_globals: bool
) -> list[Placed]:
    items: list[Placed] = []
    options, own = job.options, job.prefixes
    loose = LooseChecks(marker, ())
    keeps_loose = Repair.DROP_LOOSE_CHECKS not in job.repairs
    for index, line in enumerate(source.lines):
        options = source.changes.get(index, options)
        text = line.strip()
        if options.enabled and text.startswith(marker) and check_prefix(line) in own:
            loose.see_check(line)
            if loose.generated or not (keeps_loose and loose.about_module):
                continue
        else:
            loose.see_other(line)
            if options.enabled and text in (marker, f"{marker}."):
                continue
        items.append(line)
    appendix = Appendix(options, marker, frozenset(overlooked_functions(job, table)))
    if not with_globals:
        return [*items, appendix]
    leading, closing = (GlobalsSite(each, options, marker) for each in (True, False))
    return [*items, leading, appendix, closing]
