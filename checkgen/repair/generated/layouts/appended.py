"""`--include-generated-funcs`: all checks at the end of the file."""

from checkgen.filecheck.directives import check_prefix
from checkgen.repair.generated.fallbacks import Fallback
from checkgen.repair.generated.layouts.loose import LooseChecks
from checkgen.repair.generated.merge import Outputs
from checkgen.repair.generated.model import Appendix, GlobalsSite, Job, Placed, Source
from checkgen.testfile.attribution import label_name


def appended_layout(
    job: Job, source: Source, table: Outputs, marker: str, with_globals: bool
) -> list[Placed]:
    items: list[Placed] = []
    options, own = job.options, job.prefixes
    loose = LooseChecks(marker, ())
    keeps_loose = Fallback.DROP_LOOSE_CHECKS not in job.fallbacks
    blocks_stood_at = checks_end_at = 0
    for index, line in enumerate(source.lines):
        options = source.changes.get(index, options)
        text = line.strip()
        if options.enabled and text.startswith(marker) and (prefix := check_prefix(line)) in own:
            loose.see_check(line)
            generated = loose.generated or prefix in table.text_prefixes
            if generated or not (keeps_loose and loose.about_module):
                blocks_stood_at = len(items)
                continue
            checks_end_at = len(items) + 1
        else:
            loose.see_other(line)
            if options.enabled and text in (marker, f"{marker}."):
                continue
        items.append(line)
        if text and not text.startswith(marker):
            blocks_stood_at = 0
    appendix = Appendix(options, marker, frozenset(overlooked_functions(job, table)))
    # A hand-written check below the blocks may rely on standing there.
    place = blocks_stood_at if 0 < blocks_stood_at < checks_end_at else len(items)
    leading, closing = (GlobalsSite(each, options, marker) for each in (True, False))
    items[place:place] = [leading, appendix, closing] if with_globals else [appendix]
    return items


def overlooked_functions(job: Job, table: Outputs) -> set[str]:
    """The quoted functions without checks whose every RUN line has other functions to check.

    LLVM's scripts pass over them, and clang's existing tests stay as they are. Each gets a warning,
    and `--fix-prefixes` gives it checks for good.
    """
    quoted = [
        {f.name for f in each.values() if f.label.startswith('@"')} for each in table.versions
    ]
    if job.adds_prefixes or not any(quoted):
        return set()
    alone = (
        names for names, each in zip(quoted, table.versions, strict=True) if len(names) == len(each)
    )
    found = job.test.directives(job.prefixes)
    checked = {label_name(each.pattern) for each in found if each.suffix == "LABEL"}
    written = {function.name for function in table.ir_functions}
    return set[str]().union(*quoted).difference(*alone, checked, written)
