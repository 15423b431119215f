"""Take the noise out of a function's assembly."""

import re

from checkgen.targets.triples import Family
from checkgen.testfile.options import Options
from checkgen.testfile.releases import Change, Release
from checkgen.update.dialects.lines import strip_line_ends

_BLANKS = re.compile("  +")
_FIRST_LINE_KILL = re.compile(r"\A *#+ +kill:.*\n")
_SHUFFLE = re.compile(
    r"^( *\w+) [^#\n]+#+ ((?:[xyz]mm\d+|mem)(?: \{%k\d+\}(?: \{z\})?)? = (.*))$", re.M
)
_SPILL = re.compile(r"-?\d+\(%([er])[sb]p\)(.*(?:Spill|Reload))$", re.M)
_STACK_OFFSET = re.compile(r"\d+(?=\(%[er]sp\))")
_RIP_SYMBOL = re.compile(r"[\w.]+(?=\(%rip\))")
_CONSTANT_POOL = re.compile(r"\.?LCPI\d+_\d+")
_LOOP_COMMENT = re.compile(r"# (?:=>This Inner Loop Header:|in Loop:).*")
_EMPTY_COMMENT = re.compile(r"(?<=\S) +#$|(?<=\S)#$", re.M)


def scrub(body: str, family: Family, options: Options, release: Release) -> str:
    body = normalise_blanks(body)
    if family.rewrites == "x86":
        body = _rewrite_x86(body, options, release)
    elif family.rewrites == "powerpc":
        body = _EMPTY_COMMENT.sub("", _LOOP_COMMENT.sub("#", body))
    if family.drops_first_kill:
        body = _FIRST_LINE_KILL.sub("", body)
    return strip_line_ends(body)


def normalise_blanks(body: str) -> str:
    """An indent keeps its first character, a tab as two spaces; all other blanks collapse."""
    marked = f"\n{body}".replace("\n\t", "\n\1").replace("\n ", "\n\2").replace("\t", " ")
    return _BLANKS.sub(" ", marked).replace("\n\1", "\n  ").replace("\n\2", "\n ")[1:]


def either_return(body: str) -> str:
    """x86: a body that serves both 32 and 64 bits, if only the returns differ."""
    return re.sub(r"ret[lq|]", "ret{{[l|q]}}", body)


def _rewrite_x86(body: str, options: Options, release: Release) -> str:
    def hide_operands(shuffle: re.Match[str]) -> str:
        if not options.x86_scrub_mem_shuffle and "mem" in shuffle[3]:
            return shuffle[0]
        return f"{shuffle[1]} {{{{.*#+}}}} {shuffle[2]}"

    if " = " in body:
        body = _SHUFFLE.sub(hide_operands, body)
    keeps_spills = not options.x86_scrub_sp and release.has(Change.SP_OPTION_COVERS_SPILLS)
    if not keeps_spills and ("Spill" in body or "Reload" in body):
        body = _SPILL.sub(r"{{[-0-9]+}}(%\1{{[sb]}}p)\2", body)
    if options.x86_scrub_sp and "sp)" in body:
        body = _STACK_OFFSET.sub("{{[0-9]+}}", body)
    if options.x86_scrub_rip:
        body = _RIP_SYMBOL.sub("{{.*}}", body)
    if "LCPI" in body:
        body = _CONSTANT_POOL.sub(r"{{\\.?LCPI[0-9]+_[0-9]+}}", body)
    return body
