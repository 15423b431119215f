"""Render a spec's Jinja template and conditions, and place their mistakes."""

import os
import re
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import jinja2
from jinja2 import meta, nodes

from checkgen.matrix.cells import MatrixCell, Point
from checkgen.matrix.located import suggestion
from checkgen.matrix.spec import Spec, SpecTarget, Text
from checkgen.problems import Problem
from utc.system import files

_LINE_MARK = re.compile("\0(\\d+)\0")


class _Environment(jinja2.Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """A table's own keys come first, so that `type.values` is not the method of a dict."""
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        if isinstance(obj, _Target):
            if attribute not in obj.table and not hasattr(str, attribute):
                return self.undefined(f"the target {obj} has no value `{attribute}`")
            return obj.table[attribute] if attribute in obj.table else getattr(obj, attribute)
        return super().getattr(obj, attribute)


class _Target(str):
    """A target's name, with its values as attributes."""

    table: Mapping[str, Any] = {}


class _Loader(jinja2.BaseLoader):
    """Reads included templates beside the main one."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self.paths: set[str] = set()

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, None]:
        path = os.path.normpath(os.path.join(self._folder, template))
        self.paths.add(path)
        try:
            return files.read(path).text, path, None
        except Problem as problem:
            raise jinja2.TemplateError(f"{path}: {problem.message.cause}") from None


class Template:
    def __init__(self, spec: Spec, spec_path: str) -> None:
        self.path = spec_path
        self._source, self.first_line = spec.template
        if not spec.inline:
            self.path = os.path.join(os.path.dirname(spec_path), spec.template.text)
            try:
                self._source, self.first_line = files.read(self.path).text, 1
            except Problem as problem:
                cause = f"the template {self.path}: {problem.message.cause}"
                raise Problem(cause, spec.template.line) from None
        self._names = [*spec.axes, "name", "label"]
        self._targets = {each.name: _as_seen(each) for each in spec.targets if spec.version > 1}
        self._names += ["target"] if self._targets else []
        self._loader = _Loader(os.path.dirname(self.path))
        self._environment = _Environment(
            loader=self._loader,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            finalize=_as_ir,
        )
        with self._placing_mistakes():
            tree = self._environment.parse(self._source)
            self._template = self._compile(tree)
            names = meta.find_undeclared_variables(tree)
        includes = list(meta.find_referenced_templates(tree))
        self.may_vary = bool(self._targets and ("target" in names or includes))
        """Whether it may write something else for each target."""

    def render(self, point: Point, target: str) -> str:
        with self._placing_mistakes(point):
            return self._template.render(self._variables(point, target))

    def condition(self, when: Text) -> Callable[[Point, str], bool]:
        """An exclusion's `when`, as a test of a point and a target."""

        def attempt(action: Callable[[], Any]) -> Any:
            try:
                return action()
            except Exception as error:
                advice = self._advice(error, "target")
                raise Problem(f"in `when`: {_words(error)}", when.line, advice) from None

        holds = attempt(lambda: self._environment.compile_expression(when.text, False))
        return lambda point, target: attempt(
            lambda: bool(holds({"target": target} | self._variables(point, target)))
        )

    def line_of(self, cell: MatrixCell, rendered: str) -> int:
        """The line of `self.path` that gave a line of this cell's text."""
        tree = self._environment.parse(self._source)
        for data in tree.find_all(nodes.TemplateData):
            pieces = enumerate(data.data.split("\n"), data.lineno)
            data.data = "\n".join(f"\0{number}\0{piece}" for number, piece in pieces)
        with self._placing_mistakes(cell.point):
            marked = self._compile(tree).render(self._variables(cell.point, cell.targets[0]))
        for line in marked.split("\n"):
            numbers = _LINE_MARK.findall(line)
            if numbers and _LINE_MARK.sub("", line).strip() == rendered.strip():
                return self.first_line - 1 + int(numbers[-1])
        return self.first_line

    def _variables(self, point: Point, target: str) -> dict[str, Any]:
        values = {axis: each.value for axis, each in point.values.items()}
        values |= {"target": self._targets[target]} if self._targets else {}
        return values | {"name": point.name, "label": point.labels}

    def _compile(self, tree: nodes.Template) -> jinja2.Template:
        code = self._environment.compile(tree, filename=self.path)
        return jinja2.Template.from_code(self._environment, code, self._environment.globals)

    @contextmanager
    def _placing_mistakes(self, point: Point | None = None) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # A template can raise whatever Python can.
            path, line = self._place(error)
            line += (self.first_line - 1) * (path == self.path)
            detail = [self._advice(error), f"In the cell {point.describe()}." if point else ""]
            raise Problem(_words(error), line, "\n".join(filter(None, detail)), path) from None

    def _place(self, error: Exception) -> tuple[str, int]:
        if isinstance(error, jinja2.TemplateSyntaxError):
            return error.filename or self.path, error.lineno
        # Jinja rewrites the traceback, so that its frames name the lines of templates.
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
            if frame.f_code.co_filename in (self.path, *self._loader.paths):
                return frame.f_code.co_filename, line
        return self.path, 1

    def _advice(self, error: Exception, *more_names: str) -> str:
        unknown = re.fullmatch(r"'(\w+)' is undefined", str(error))
        if unknown and unknown[1] == "target":
            return "A template sees its target from `version = 2` on."
        return suggestion(unknown[1], [*self._names, *more_names]) if unknown else ""


def _as_seen(target: SpecTarget) -> _Target:
    seen = _Target(target.name)
    seen.table = target.values
    return seen


def _as_ir(value: Any) -> Any:
    if isinstance(value, dict):
        raise TypeError(f"this is a table; print one of its keys: {', '.join(value)}")
    return str(value).lower() if isinstance(value, bool) else value


def _words(error: Exception) -> str:
    text = error.message if isinstance(error, jinja2.TemplateError) else None
    text = re.sub("'dict object' has no attribute", "this table has no key", text or str(error))
    return text or type(error).__name__
