"""Renders a page: one file that opens offline, with all text escaped.

A template extends `page.html.jinja`, and may import the macros in `parts.html.jinja`.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from harness.report.formats import printable

_TEMPLATES = Path(__file__).with_name("templates")


def render_page(template: str, folders: Sequence[Path] = (), **context: Any) -> str:
    """`folders` hold further templates."""
    environment = Environment(
        loader=FileSystemLoader([*folders, _TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_without_control_codes,
    )
    return environment.get_template(template).render(context)


def _without_control_codes(value: Any) -> Any:
    if isinstance(value, str) and not isinstance(value, Markup):
        return "\n".join(map(printable, value.split("\n")))
    return value
