"""Let a `-NOT` follow a change of spelling, so that it goes on forbidding the same."""

import re
from collections.abc import Iterator, Sequence

from checkgen.code.tokens import differences, tokens_of
from checkgen.repair.checks.rewrite.worksheet import Worksheet
from checkgen.testfile.checked import Checked
from checkgen.testfile.edits import Swap
from checkgen.verify.negatives import words_in


def respell_bans(sheet: Worksheet, runs: Sequence[Checked]) -> None:
    """Only for a word that is no longer printed, and that always became the same other word."""
    bans = {
        ban for run in runs for ban in sheet.checks(run) if ban.suffix == "NOT" and ban.editable
    }
    swaps = set(_swaps(sheet, runs)) if bans else set()
    retired = {old for old, _ in swaps if not any(old in run.output for run in runs)}
    successors = {old: [new for was, new in swaps if was == old] for old in retired}
    for ban in {ban.slot: ban for ban in bans}.values():
        pattern = str(ban.pattern)
        for word in words_in(tokens_of(ban.pattern)):
            if len(successors.get(word, ())) == 1:
                whole = rf"(?<![\w.]){re.escape(word)}(?![\w.])"
                pattern = successors[word][0].join(re.split(whole, pattern))
        if pattern != str(ban.pattern):
            text = str(sheet.cut(ban)._replace(pattern=pattern))
            sheet.lines[ban.slot] = sheet.lines[ban.slot]._replace(text=text)


def _swaps(sheet: Worksheet, runs: Sequence[Checked]) -> Iterator[Swap]:
    """Of one word for another."""
    for run in {run.prefixes: run for run in runs}.values():
        before = {directive.line: directive.parsed for directive in run.directives(sheet.test)}
        for check in sheet.checks(run):
            line = sheet.lines[check.slot]
            if line.is_new or (old := before.get(line.origin, check.pattern)) == check.pattern:
                continue
            for _, gone, come in differences(tokens_of(old), tokens_of(check.pattern)):
                if len(gone) == len(come) == 1:
                    yield gone[0].text, come[0].text
