"""Checks for IR, whether opt or clang printed it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from checkgen.code.ir import IrFunction, cut_ir
from checkgen.filecheck.spelling import escape_openers
from checkgen.repair.generated.fallbacks import NARROW_PATTERN, Fallback
from checkgen.repair.generated.formats import scrub
from checkgen.repair.generated.formats.ir import old_names
from checkgen.repair.generated.formats.ir.module_lines import ModuleLines
from checkgen.repair.generated.formats.ir.old_names import HOLE, TIGHT_DEFINE, NamedLine
from checkgen.repair.generated.formats.ir.tokens import Tokenised, tokeniser
from checkgen.repair.generated.formats.ir.variables import (
    FileValues,
    Namer,
    limit_back_references,
    tbaa_types,
)
from checkgen.repair.generated.model import Function, GlobalsSite, Job, OutputFormat, Run, Site
from checkgen.testfile.languages.ir import unquote
from checkgen.testfile.releases import Change

_TRAILING_ATTRIBUTES = re.compile(r"(?: #\d+)+$", re.M)
_ATTACHMENTS = re.compile(r"(?:!(?!dbg\b)[a-zA-Z_]\w*(?:\s+!\d+)?\s?)+")
_COMMENT = re.compile(r"[ \t]*;.*")
_LOCAL = re.compile(r"%[-\w.$]+(?![^,()}\s])")
_LIKE_A_FILE_VALUE = re.compile(
    r"(?:ATTR|GLOB|DBG|DIASSIGNID|PROF|\w*TBAA\w*|RNG|LOOP|ACC_GRP|META)\d+"
)


class Ir(OutputFormat):
    """A function's `heading` is its head, its signature and its attributes."""

    closes_blocks = True

    def __init__(self, job: Job, runs: Sequence[Run]) -> None:
        super().__init__(job, runs)
        self._tokeniser = tokeniser(job.options.version, job.release)
        self._file_values: defaultdict[str, FileValues] = defaultdict(FileValues)
        self._strict = Fallback.STRICT_VARIABLES in job.fallbacks
        self._nodes_seen: defaultdict[str, set[str]] = defaultdict(set)

    def cut(self, run: Run, known_names: Sequence[str]) -> list[Function]:
        return [self._scrubbed(function) for function in cut_ir(run.output)]

    def _scrubbed(self, function: IrFunction) -> Function:
        options = self.job.options
        body = scrub.collapse_blanks(
            scrub.apply_filters(escape_openers(function.body), options.filters)
        )
        if options.scrub_attributes:
            body = _TRAILING_ATTRIBUTES.sub("", body)
        name, spelling = function.name, escape_openers(function.spelling)
        varying = options.replace_value_regex
        if any(re.match(pattern, name) for pattern in varying):
            spelling = scrub.replace_values(spelling, varying)
            name = unquote(spelling) if options.include_generated_funcs else name
        head = signature = ""
        if options.checks_signature:
            head, signature = (
                function.head,
                scrub.collapse_blanks(escape_openers(function.signature)),
            )
        heading = (head, signature, function.attributes if options.check_attributes else "")
        checked = scrub.cut_stress_test(name, scrub.replace_values(body, varying))
        span = slice(function.position, function.end)
        return Function(name, checked, f"@{spelling}(", function.position, heading, body, span)

    def reconcile(self, kept: Function, new: Function) -> Function | None:
        """Two versions serve for each other if only comments and argument names differ."""
        (head, signature, attributes), (new_head, new_signature, new_attributes) = kept[4], new[4]
        if (head, attributes) != (new_head, new_attributes):
            return None
        if _LOCAL.sub("", signature) != _LOCAL.sub("", new_signature):
            return None
        arguments = set(_LOCAL.findall(signature + new_signature))

        def essence(body: str) -> str:
            code = _COMMENT.sub("", body) if ";" in body else body
            return _LOCAL.sub(lambda name: "" if name[0] in arguments else name[0], code)

        if kept.original.count("\n") != new.original.count("\n"):
            return None
        if essence(kept.original) != essence(new.original):
            return None
        if self._strict and signature != new_signature:
            return None  # The arguments may be used in another order.
        return new._replace(original=kept.original)

    def likeness(self, function: Function) -> str:
        return _LOCAL.sub("", _COMMENT.sub("", function.original))

    def block(
        self, function: Function, prefix: str, visible: Sequence[str], site: Site, tight: bool
    ) -> list[str]:
        options = self.job.options
        head, signature, attributes = function.heading
        if options.globals_mode == "none" and "!" in signature:
            signature = _ATTACHMENTS.sub("{{.*}}", signature)
        signature = signature.partition(";")[0].rstrip()
        raw = scrub.body_lines(function.body)
        cut_at = "; preds = " if site.options.check_inst_comments else ";"
        lines = [line.partition(cut_at)[0].rstrip() if ";" in line else line for line in raw]
        if not site.options.preserve_names or options.include_generated_funcs:
            signature, lines = self._with_variables(
                function.name, signature, lines, prefix, visible
            )

        lead = f"{site.marker} {prefix}"
        checks = [f"{lead}: Function Attrs: {attributes}"] if attributes else []
        if options.version >= 2:
            opening = f"define {head}"
        elif site.options.checks_signature:
            opening = "define {{[^@]+}}"
        else:
            opening = TIGHT_DEFINE if tight else ""
        label = f"{lead}-LABEL: {opening}{function.label}"
        if "[[" not in signature:
            checks.append(label + signature[1:])
        elif options.version >= 3:
            checks += [label, f"{lead}-SAME: {signature[1:]}"]
        else:
            # Without its parenthesis, the label also matches the start of a longer name.
            checks += [label[:-1], f"{lead}-SAME: {signature}"]
            if tight:
                checks[-2:] = [label, f"{lead}-SAME: {signature[1:]}"]

        following = f"{lead}:  " if options.filtered else f"{lead}-NEXT:  "
        directive = following
        for line, printed in zip(lines, raw, strict=True):
            if line:
                checks.append(directive + line)
                directive = following
            elif options.version >= 7 and not printed and directive is following:
                checks.append(f"{lead}-EMPTY:")
            else:
                directive = f"{lead}:       "
        return [*checks, site.marker] if lines else checks

    def _with_variables(
        self, name: str, signature: str, lines: list[str], prefix: str, visible: Sequence[str]
    ) -> tuple[str, list[str]]:
        heading = self._tokeniser.function_text(signature)
        body = self._tokeniser.function_text("\n".join(lines))
        tokens = heading.tokens + body.tokens
        if self._strict:
            self._nodes_seen[prefix].update(token.key for token in tokens if token.pattern)
            self._file_values.clear()
        namer = self._namer(prefix, visible)
        namer.meet(tokens)
        namer.separate_clashes(tokens, self._is_reserved if self._strict else None)
        if old := self._old_blocks.get((name, prefix)):
            self._keep_names(namer, heading, body, old)
        signature = limit_back_references(namer.spell(heading))
        spelled = namer.spell(body).split("\n") if lines else []
        return signature, [
            limit_back_references(each) if len(each) > 99 else each for each in spelled
        ]

    def _keep_names(
        self, namer: Namer, heading: Tokenised, body: Tokenised, old: list[str]
    ) -> None:
        names = namer.names
        mentions = [names[token.key] for token in body.tokens]
        if old_names.mentioned_names(old) == mentions:
            return
        fixed = {names[token.key] for token in heading.tokens}
        fixed.update(name for key, name in names.items() if key[0] != "%")
        new, start = [], 0
        for shape in HOLE.join(body.literals).split("\n"):
            end = start + shape.count(HOLE)
            new.append(NamedLine(shape.strip(), mentions[start:end]))
            start = end
        whole_labels = self.job.release.has(Change.LABELS_KEEP_NAMES)
        before = [old_names.old_line(pattern, whole_labels) for pattern in old]
        final = old_names.keep_old_names(
            before, new, lambda name: name in fixed or namer.is_file_name(name)
        )
        namer.names = {key: final.get(name, name) for key, name in names.items()}

    def globals_section(self, site: GlobalsSite) -> list[str]:
        if self._strict:
            self._file_values.clear()
        return ModuleLines(self.job, self.runs, self._spell_global, self._known_nodes).section(site)

    def _spell_global(self, line: str, prefix: str, run: Run) -> str:
        text = self._tokeniser.global_line(line)
        namer = self._namer(prefix, [prefix] if self._strict else _up_to(prefix, run))
        namer.meet(text.tokens)
        return limit_back_references(namer.spell(text))

    def _known_nodes(self, prefix: str, run: Run) -> list[str]:
        return [
            key
            for each in _up_to(prefix, run)
            for key in (*self._file_values[each].by_key, *self._nodes_seen[each])
        ]

    def _namer(self, prefix: str, visible: Sequence[str]) -> Namer:
        return Namer(
            [self._file_values[each] for each in visible],
            self.job.options.ir_name_prefix,
            self._tbaa_types.get(prefix),
            NARROW_PATTERN if self._strict else ".*",
            self.job.release.has(Change.DOT_NAMES_ARE_ONE),
            "$" * (Fallback.LASTING_VARIABLES in self.job.fallbacks),
        )

    def _is_reserved(self, name: str) -> bool:
        """Whether a local of this name could hide a file value, or be read as a directive."""
        prefixes = (prefix for command in self.job.commands for prefix in command.prefixes)
        return bool(_LIKE_A_FILE_VALUE.fullmatch(name)) or name in prefixes

    @cached_property
    def _old_blocks(self) -> dict[tuple[str, str], list[str]]:
        job = self.job
        if (
            job.options.reset_variable_names
            or job.test.language.is_c
            or "-LABEL:" not in job.test.text
        ):
            return {}
        return old_names.old_blocks(job.test.lines)

    @cached_property
    def _tbaa_types(self) -> dict[str, dict[str, str]]:
        if self.job.options.version < 6:
            return {}
        # Quirk: a later run with the very same prefixes replaces an earlier one's table.
        tables = {run.prefixes: tbaa_types(run.tool_output or run.output) for run in self.runs}
        return {prefix: table for each, table in reversed(tables.items()) for prefix in each}


def _up_to(prefix: str, run: Run) -> tuple[str, ...]:
    return run.prefixes[: run.prefixes.index(prefix) + 1]
