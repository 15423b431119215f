"""The one jinja2 environment that renders reports, from the templates in `utc/templates`."""

import re
from functools import cache
from pathlib import Path

import jinja2

# An underscore inside a word means nothing to Markdown, and function names are full of them.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]|~$#!]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\n": " ", "\r": " "})


def markdown_text(value: object) -> str:
    """Text that stays text in Markdown, on one line, even in a table. The filter `md`."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", str(value)).translate(_ENTITIES)


def markdown_code(value: object, in_table: bool = False) -> str:
    """A code span that `value` cannot end early. The filter `code`."""
    text = " ".join(str(value).splitlines())
    if in_table:
        if "\\|" in text:
            return markdown_text(text)  # Renderers disagree on whether `\\|` ends a cell.
        text = text.replace("|", "\\|")
    ticks = "`" * (_longest_backticks(text) + 1)
    space = " " * ("`" in text)
    return f"{ticks}{space}{text}{space}{ticks}" if text else ""


def markdown_block(value: object, language: str = "") -> str:
    """A fenced block that `value` cannot end early. The filter `fenced`."""
    text = str(value).rstrip("\n")
    fence = "`" * max(3, _longest_backticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def render(template: str, /, **values: object) -> str:
    """Render a template. Those named `*.html` or `*.html.j2` escape every value."""
    return _environment().get_template(template).render(values)


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=jinja2.select_autoescape(["html", "html.j2"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(md=markdown_text, code=markdown_code, fenced=markdown_block)
    return environment
