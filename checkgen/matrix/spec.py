"""A matrix spec: read it, and refuse it with a line and a cause when it is wrong."""

import keyword
import math
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from checkgen.code.triples import triple_of
from checkgen.matrix.located import Located, read_toml, suggestion
from checkgen.problems import Problem
from checkgen.testfile.languages import LANGUAGES
from checkgen.testfile.runs import Stage

VERSION = 2
MOST_CELLS = 100_000
CLANG_LANGUAGES = {".ll": "ir", ".c": "c", ".cpp": "c++", ".cl": "cl", ".cu": "cuda", ".hip": "hip"}
"""What a template may be written in, by the suffix of its output."""
PLACEHOLDER = re.compile(r"\{(\w*)\}")

_KEYS = (
    *("version", "description", "template", "source", "output", "name", "update-args"),
    *("axes", "exclude", "targets", "release"),
)
_TOOLS = ("llc", "clang", "opt")
_SINCE_VERSION_2 = ("release", "clang", "values")
_RESERVED = ("name", "label", "target", "when", "reason", "true", "false", "none", "self")
_TARGET_NAME = re.compile(r"[A-Za-z][-\w]*", re.A)
_SHELL_SYNTAX = re.compile(r"""(?:'[^']*'|"[^"]*"|[^'"|&;<>\n])*""")


class Text(NamedTuple):
    """A string of the spec, and the line where it starts."""

    text: str
    line: int


class AxisValue(NamedTuple):
    label: str
    """What stands for it in the names of functions and files."""
    value: Any
    """What the template sees."""


class Command(NamedTuple):
    tool: str
    flags: str
    """As they are written on the RUN line."""
    line: int
    release: int = 0
    """That of its tool, if the spec pins one."""
    language: str = "ir"

    @property
    def program(self) -> str:
        return f"{self.tool}-{self.release}" if self.release else self.tool

    @property
    def stage(self) -> Stage:
        """It reads standard input."""
        words = [self.program, *shlex.split(self.flags)]
        if self.tool == "clang":
            # To `-cc1`, `-S` and `-emit-llvm` are rivals.
            has_action = "-S" in words or {"-cc1", "-emit-llvm"} <= set(words)
            words += [] if has_action else ["-S"]
            words += ["-x", self.language, "-"]
        return Stage(tuple(words))

    @property
    def prints_ir(self) -> bool:
        return self.tool != "llc" and self.stage.prints_ir


class SpecTarget(NamedTuple):
    name: str
    commands: tuple[Command, ...]
    ptxas: bool = True
    values: Mapping[str, Any] = {}
    """What a template sees of it."""


class Exclusion(NamedTuple):
    labels: Mapping[str, Collection[str]]
    """The labels that it applies to, by axis; `target` counts as an axis."""
    when: Text | None


class Spec(NamedTuple):
    axes: dict[str, list[AxisValue]]
    targets: list[SpecTarget]
    exclusions: list[Exclusion]
    template: Text
    """The template's path or, if `inline`, its text."""
    inline: bool
    output: Text
    name: Text
    description: Text
    update_args: Text
    version: int = 1

    @property
    def suffix(self) -> str:
        return _suffix(self.output.text)

    @property
    def is_ir(self) -> bool:
        return self.suffix == ".ll"

    @property
    def comment(self) -> str:
        return LANGUAGES[self.suffix].comments[0]


def read_spec(text: str, stem: str) -> Spec:
    """`stem` is the spec's file name without its suffix, which names the output by default."""
    root = read_toml(text)
    _check_version(root.get("version"))
    root.allow_only(_KEYS)
    version = root.get("version").value
    for table in [root, *root.get("targets", []).members()] if version == 1 else ():
        if newer := next(
            (entry for entry in table.entries() if entry.key in _SINCE_VERSION_2), None
        ):
            raise newer.problem(f"`{newer.key}` needs `version = 2`")
    for key, example in (("axes", "[axes]"), ("targets", "[[targets]]")):
        if not root.get(key).value:
            raise root.get(key).problem(f"this spec has no {key}", f"Add a table {example}.")
    axes = {entry.key: _axis(entry) for entry in root.get("axes").entries()}
    if (count := math.prod(map(len, axes.values()))) > MOST_CELLS:
        cause = f"these axes make {count:,} cells, more than the limit of {MOST_CELLS:,}"
        raise root.get("axes").problem(cause)
    suffix = _output_suffix(root) if version > 1 else ".ll"
    model = Command("", "", 0, root.get("release", 0).expect(int), CLANG_LANGUAGES[suffix])
    targets = _targets(root.get("targets").members(), model)
    labels = {axis: [value.label for value in values] for axis, values in axes.items()}
    labels["target"] = [target.name for target in targets]
    inline, output = "source" in root.value, root.get("output")
    if inline == ("template" in root.value):
        advice = "Give either `template`, the path of a Jinja file, or `source`, its text."
        raise root.get("source").problem("this spec needs exactly one template", advice)
    return Spec(
        axes,
        targets,
        [_exclusion(member, labels) for member in root.get("exclude", []).members()],
        _text(root.get("source" if inline else "template")),
        inline,
        _output(output, labels, suffix) if output.value is not None else Text(stem + suffix, 1),
        _pattern(root.get("name", "_".join(f"{{{axis}}}" for axis in axes)), axes),
        _description(root.get("description", "")),
        _update_args(root.get("update-args", [])),
        version,
    )


def fill(pattern: str, labels: Mapping[str, str]) -> str:
    """Replace each `{axis}` in a name."""
    return PLACEHOLDER.sub(lambda found: labels.get(found[1], found[0]), pattern)


def _check_version(node: Located) -> None:
    if node.value is None:
        raise Problem("this spec has no `version`", detail=f"Start it with `version = {VERSION}`.")
    if not 1 <= node.expect(int) <= VERSION:
        cause = f"this utc reads up to version {VERSION} of the spec format, not {node.value}"
        raise node.problem(cause, "Upgrade utc." * (node.value > VERSION))


def _text(node: Located) -> Text:
    return Text(node.expect(str), node.line)


def _axis(node: Located) -> list[AxisValue]:
    if node.key in _RESERVED or keyword.iskeyword(node.key) or not node.key.isidentifier():
        advice = f"Use letters, digits and `_`, and no keyword nor any of: {', '.join(_RESERVED)}."
        raise node.problem(f"an axis cannot be called `{node.key}`", advice)
    if not node.value or not isinstance(node.value, list | dict):
        raise node.problem(f"the axis `{node.key}` must be a list or a table, with some values")
    values: dict[str, AxisValue] = {}
    tabled = isinstance(node.value, dict)
    for entry in node.entries() if tabled else node.members():
        if not tabled and isinstance(entry.value, list | dict):
            advice = f"Write the axis as a table: `[axes.{node.key}]`, then `label = {{ ... }}`."
            raise entry.problem(f"this value of `{node.key}` needs a label", advice)
        label = entry.key if tabled else _label(entry.value)
        if not re.fullmatch(r"[-\w.]+", label, re.A):
            raise entry.problem(
                f"the label `{label}` may hold only letters, digits, `_`, `.` and `-`"
            )
        if label in values:
            raise entry.problem(f"two values of `{node.key}` have the label `{label}`")
        values[label] = AxisValue(label, entry.value)
    return list(values.values())


def _label(value: object) -> str:
    """A label for a value in a list: `<2 x half>` is `2_x_half`."""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return "_".join(re.findall(r"\w+", re.sub(r"^-(?=\d)", "neg", text), re.A)) or "none"


def _targets(nodes: Sequence[Located], model: Command) -> list[SpecTarget]:
    """`model` has what every command has in common."""
    commands = [_commands(node, model) for node in nodes]
    targets: dict[str, SpecTarget] = {}
    for node, runs, inferred in zip(nodes, commands, _inferred_names(commands), strict=True):
        named = node.get("name", inferred)
        name = named.expect(str)
        if not _TARGET_NAME.fullmatch(name):
            advice = "Start it with a letter, and use only letters, digits, `_` and `-`."
            raise named.problem(f"a target cannot be called `{name}`", advice)
        if name.lower() in targets:
            raise named.problem(f"two targets are called `{name}`", "Give each its own `name`.")
        stage = runs[0].stage
        values = {"name": name, "triple": triple_of([stage], ""), "chip": _cpu(stage)}
        values |= node.get("values", {}).expect_table()
        targets[name.lower()] = SpecTarget(name, runs, node.get("ptxas", True).expect(bool), values)
    return list(targets.values())


def _commands(node: Located, model: Command) -> tuple[Command, ...]:
    node.allow_only(("name", *_TOOLS, "ptxas", "values"))
    commands: dict[bool, Command] = {}
    for entry in (entry for entry in node.entries() if entry.key in _TOOLS):
        for flags in entry.members() if entry.key == "clang" else [entry]:
            command = _command(flags, model)
            if commands.setdefault(command.prints_ir, command) is not command:
                output = "IR" if command.prints_ir else "assembly"
                raise flags.problem(f"this target prints {output} twice", "Make it two targets.")
    if not commands:
        raise node.problem("this target runs nothing", "Give it flags for `llc`, `opt` or `clang`.")
    return tuple(commands.values())


def _cpu(stage: Stage) -> str:
    # To clang, `-march` names a processor.
    return stage.value("mcpu", "target-cpu", *["march"] * stage.is_clang)


def _command(node: Located, model: Command) -> Command:
    flags = node.expect(str).strip()
    if node.key != "clang" and model.language != "ir":
        raise node.problem(f"only `clang` can read {model.language}, not `{node.key}`")
    if not _SHELL_SYNTAX.fullmatch(flags) or flags.endswith("\\"):
        advice = "Close every quote, and quote a flag that holds `<`, `>`, `|`, `&` or `;`."
        raise node.problem(f"`{node.key}` must hold only flags, on one line", advice)
    try:
        command = model._replace(tool=node.key, flags=flags, line=node.line)
        stage = command.stage
    except ValueError as error:
        raise node.problem(f"cannot split these flags: {str(error).lower()}") from None
    if stage.values("o", "filetype") or "%s" in stage.args or stage.args[1:2] == (node.key,):
        raise node.problem(f"`{node.key}` must hold only flags; utc adds the input and the output")
    return command


def _inferred_names(targets: Sequence[Sequence[Command]]) -> list[str]:
    """A name for each target, made of what tells it from the others."""
    traits = []
    for commands in targets:
        stage = commands[0].stage
        triple = stage.value("mtriple", "triple", "target")
        arch = ("" if stage.is_clang else stage.value("march")) or triple.partition("-")[0]
        features = ",".join(stage.values("mattr", "target-feature")).replace(",-", ",no").split(",")
        features[0] = re.sub("^-", "no", features[0])
        words = [arch, _cpu(stage), *features, stage.value("passes")]
        words += (word for word in stage.args[1:] if re.fullmatch(r"-O\w|--?global-isel.*", word))
        traits.append([re.sub(r"[\W_]", "", word, flags=re.A) for word in words])
    names = []
    for arch, cpu, *others in traits:
        # A CPU implies its architecture, unless two architectures have that CPU.
        implied = cpu and all(
            its_arch == arch for its_arch, its_cpu, *_ in traits if its_cpu == cpu
        )
        telling = [word for word in others if not all(word in other for other in traits)]
        name = "-".join(filter(None, ["" if implied else arch, cpu, *telling])) or "check"
        names.append(name if name[0].isalpha() else f"{arch or 'cpu'}-{name}")
    return names


def _exclusion(node: Located, labels: Mapping[str, Sequence[str]]) -> Exclusion:
    node.allow_only([*labels, "when", "reason"], "axis or key")
    chosen = {}
    for entry in node.entries():
        if entry.key in labels:
            chosen[entry.key] = {_known(member, labels[entry.key]) for member in entry.members()}
    when = _text(node.get("when")) if "when" in node.value else None
    if not chosen and not when:
        raise node.problem("this exclusion names no axis, no target and no `when`")
    return Exclusion(chosen, when)


def _known(node: Located, labels: Sequence[str]) -> str:
    for label in (node.value, _label(node.value)):
        if label in labels:
            return str(label)
    raise node.problem(f"`{node.key}` has no `{node.value}`", suggestion(str(node.value), labels))


def _pattern(node: Located, axes: Collection[str]) -> Text:
    pattern = _text(node)
    for axis in PLACEHOLDER.findall(pattern.text):
        if axis not in axes:
            raise node.problem(f"`{node.key}` names no axis `{axis}`", suggestion(axis, axes))
    allowed = r"[-\w./ ]+" if node.key == "output" else r"[-a-zA-Z0-9_.$]+"
    if not re.fullmatch(allowed, PLACEHOLDER.sub("x", pattern.text)):
        advice = "Write an axis as {axis}, and otherwise use letters, digits, `_`, `.` and `-`."
        raise node.problem(f"`{pattern.text}` cannot be used as `{node.key}`", advice)
    return pattern


def _suffix(path: str) -> str:
    return "." + path.rpartition(".")[2]


def _output_suffix(root: Located) -> str:
    """That of `output`, or else the one before a template's `.j2`."""
    template = root.get("template", "").expect(str).removesuffix(".j2")
    suffix = _suffix(root.get("output", template).expect(str))
    return suffix if suffix in CLANG_LANGUAGES else ".ll"


def _output(node: Located, axes: Collection[str], suffix: str) -> Text:
    pattern = _pattern(node, axes)
    if not pattern.text.endswith(suffix) or pattern.text.startswith("/"):
        advice = f"From version 2 on, any of these will do: {', '.join(CLANG_LANGUAGES)}."
        raise node.problem("`output` must be a relative path that ends in `.ll`", advice)
    return pattern


def _description(node: Located) -> Text:
    if found := re.search(
        r"\b(RUN|DEFINE|XFAIL|REQUIRES|UNSUPPORTED|CHECK[-\w]*):", node.expect(str)
    ):
        raise node.problem(f"lit or FileCheck would obey the `{found[0]}` in this description")
    return _text(node)


def _update_args(node: Located) -> Text:
    if isinstance(node.value, str):
        return _text(node)
    return Text(shlex.join(member.expect(str) for member in node.members()), node.line)
